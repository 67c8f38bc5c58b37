package miner

// Fitted is what fit/main.go prints, but for neighbours. There the labelled logs
// score the same from the fit's 1 up to 2, which joins two values of one key.
var Fitted = Weights{
	wordForm:    2.08,
	isChoice:    0.94,
	isConstant:  0.33,
	furtherWord: 0.65,
	neighbours:  2,
	frameWord:   0.67,
	pool:        0.55,
}
