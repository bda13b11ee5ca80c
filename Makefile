.PHONY: build demo test lint generate bench scale searchbench faults

# "work" is every package of both modules.
PACKAGES := work

build:
	CGO_ENABLED=0 go build -trimpath -o bin/forager ./services/forager

demo:
	go run ./scripts/demo

test:
	@go run ./scripts/test $(PACKAGES)

# Needs golangci-lint.
lint:
	go vet $(PACKAGES)
	golangci-lint run ./... ./scripts/...

# Needs buf.
generate:
	go build -o bin/ google.golang.org/protobuf/cmd/protoc-gen-go connectrpc.com/connect/cmd/protoc-gen-connect-go
	cd proto && buf lint && buf generate && buf generate --template buf.connect.yaml
	go test ./services/forager -run TestConfigurationReferenceIsCurrent -update

bench:
	go run ./scripts/bench $(ARGS)

scale:
	go run ./scripts/scale $(ARGS)

# Needs PostgreSQL.
searchbench:
	go run ./scripts/searchbench $(ARGS)

# Needs redis-server and PostgreSQL.
faults:
	go run ./scripts/faults $(ARGS)

include deploy/deploy.mk
