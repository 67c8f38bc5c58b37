package miner

// Fitted are weights that fit/main.go cannot improve on.
var Fitted = Weights{
	verbWord:       -5,
	englishWord:    -2.5,
	identifierWord: 0.25,
	nameWord:       2.25,
	codeWord:       4,
	wasValue:       2.5,
	isConstant:     0.25,
	furtherWord:    0.5,
	foreign:        -0.5,
	setting:        4,
	labelled:       1.5,
	grammatical:    -2,
	frameWord:      0.75,
	pool:           0.5,
	variable:       8,
}
