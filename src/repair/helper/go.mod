module modclash/helper

go 1.21
