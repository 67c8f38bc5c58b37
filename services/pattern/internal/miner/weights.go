package miner

// Fitted scores the same on the labelled logs as the weights that fit/main.go prints.
// Those logs leave a wide choice, which the examples in the tests decide.
var Fitted = Weights{
	wordForm:    2.08,
	isChoice:    0.94,
	isConstant:  0.33,
	furtherWord: 0.65,
	neighbours:  2,
	frameWord:   0.67,
	pool:        0.55,
}
