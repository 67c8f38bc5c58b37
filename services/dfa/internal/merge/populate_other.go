//go:build !linux

package merge

func populate([]int32) {}
