package main

import "strings"

// reasonFor says why a difference is meant, if it is. docs/architecture.md lists the same kinds.
func reasonFor(difference string) string {
	switch {
	case strings.Contains(difference, "unexpected argument '-m'"):
		return "-modfile is refused"
	case strings.HasPrefix(difference, "falsely clean, own code: ") && !strings.Contains(difference, "internal package"):
		return "an error within the project's own code is left to the compiler"
	}
	return ""
}
