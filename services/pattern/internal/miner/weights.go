package miner

// Fitted are round numbers near those that fit/main.go prints, which score the same.
var Fitted = Weights{
	wordForm:    2.25,
	isChoice:    1,
	furtherWord: 0.5,
	neighbours:  2,
	frameWord:   0.75,
	pool:        0.5,
}
