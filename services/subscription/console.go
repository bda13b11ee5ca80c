package subscription

import "net/http"

// mountConsole adds the operator's web console.
func (s *Service) mountConsole(*http.ServeMux) {}
