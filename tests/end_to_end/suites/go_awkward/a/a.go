package a

import "strconv"

func number(text string) int {
	value, _ := strconv.Atoi(text)
	return value
}
