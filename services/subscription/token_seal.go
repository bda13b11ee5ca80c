package subscription

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/sha256"
	"errors"

	"github.com/feedforager/forager/pkg/paging"
)

// tokenSeal encrypts page tokens. An empty one stays empty.
type tokenSeal struct {
	cipher.AEAD
}

func (s *Service) tokenSeal(app string) (tokenSeal, error) {
	key, err := hkdf.Key(sha256.New, s.credentialKey, nil, "page tokens of "+app, sha256.Size)
	if err != nil {
		return tokenSeal{}, err
	}
	block, err := aes.NewCipher(key)
	if err != nil {
		return tokenSeal{}, err
	}
	aead, err := cipher.NewGCMWithRandomNonce(block)
	return tokenSeal{aead}, err
}

func (t tokenSeal) close(token string) string {
	if token == "" {
		return ""
	}
	return paging.Token(t.Seal(nil, nil, []byte(token), nil))
}

func (t tokenSeal) open(token string) (string, error) {
	sealed, err := paging.Position[[]byte](token, nil)
	if token == "" || err != nil {
		return "", err
	}
	plain, err := t.Open(nil, nil, sealed, nil)
	if err != nil {
		return "", invalid(errors.New("page_token is not one that this call returned"))
	}
	return string(plain), nil
}
