module modclash/go-tests

go 1.21
