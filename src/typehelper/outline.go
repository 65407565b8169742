package main

import "bytes"

// outline returns a Go file without its comments and with empty function bodies: all that an
// importer can see of it. It also adds to qualifiers each name that stands before a dot there.
func outline(text []byte, qualifiers map[string]bool) []byte {
	kept := make([]byte, 0, len(text)/8)
	var lastWord []byte
	depth, inSignature := 0, false
	for at := 0; at < len(text); {
		end := tokenEnd(text, at)
		token := text[at:end]
		switch first := token[0]; {
		case first == '/' && len(token) > 1:
			token = []byte{' '}
			if bytes.IndexByte(text[at:end], '\n') >= 0 {
				token[0] = '\n'
			}
		case isWordByte(first):
			lastWord = token
			if depth == 0 && at > 0 && text[at-1] == '\n' && string(token) == "func" {
				inSignature = true
			}
		case first == '.':
			if !qualifiers[string(lastWord)] {
				qualifiers[string(lastWord)] = true
			}
		case first == '{' && inSignature && depth == 0 && string(lastWord) != "struct" && string(lastWord) != "interface":
			end, token, inSignature = blockEnd(text, at), []byte("{}"), false
		case first == '{' || first == '(' || first == '[':
			depth++
			lastWord = nil
		case first == '}' || first == ')' || first == ']':
			depth--
		case (first == '\n' || first == ';') && depth == 0:
			inSignature = false
		}
		kept = append(kept, token...)
		at = end
	}
	return bytes.Clone(kept)
}

func isWordByte(b byte) bool {
	return b == '_' || b >= 0x80 || b-'0' < 10 || (b|0x20)-'a' < 26
}

// tokenEnd finds the end of the word, literal or comment at start. Anything else is one byte long.
func tokenEnd(text []byte, start int) int {
	at := start + 1
	past := func(from int, closer string) int {
		if found := bytes.Index(text[from:], []byte(closer)); found >= 0 {
			return from + found + len(closer)
		}
		return len(text)
	}
	switch first := text[start]; {
	case isWordByte(first):
		for at < len(text) && isWordByte(text[at]) {
			at++
		}
	case first == '"' || first == '\'':
		for ; at < len(text) && text[at] != first && text[at] != '\n'; at++ {
			if text[at] == '\\' {
				at++
			}
		}
		at = min(at+1, len(text))
	case first == '`':
		at = past(at, "`")
	case first == '/' && at < len(text) && text[at] == '*':
		at = past(at+1, "*/")
	case first == '/' && at < len(text) && text[at] == '/':
		at = past(at, "\n")
		if text[at-1] == '\n' {
			at--
		}
	}
	return at
}

// blockEnd finds the end of the braces that open at start.
func blockEnd(text []byte, start int) int {
	depth := 0
	for at := start; at < len(text); at++ {
		switch text[at] {
		case '{':
			depth++
		case '}':
			if depth--; depth == 0 {
				return at + 1
			}
		case '"', '\'', '`', '/':
			at = tokenEnd(text, at) - 1
		}
	}
	return len(text)
}
