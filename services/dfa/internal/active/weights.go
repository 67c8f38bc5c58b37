package active

// Weights steer the guesses and the tests. They decide what a run costs, but not
// whether its model agrees with the answers.
type Weights struct {
	// Suspicion is the chance that a transition hides a state, where one that is
	// alone in its output and target has 1.
	BasisSuspicion float32 // The transition is how its target was found.
	SinkSuspicion  float32 // It leads to a sink.
	// Systems often treat a repeated input in another way than the first, however
	// harmless that looked. Repeat multiplies the suspicion then.
	Repeat float32

	// Visibility is the chance that a probe shows a difference, where a plain input has 1.
	LoopVisibility      float32
	SinkVisibility      float32
	SeparatorVisibility float32
	TellingVisibility   float32 // This is added for each input, if its kind tells all look-alikes apart.
	// Likeness is the weight of two states whose outputs differ on one input.
	Likeness float32 `most:"1"`

	// Saturation is how much one probe adds to a coverage.
	Saturation float32

	// Persistence is the chance that a difference outlasts a step.
	LoopPersistence float32 `most:"1"`
	MovePersistence float32 `most:"1"`

	RivalGain   float32 // A test gains this by ruling out a rival that was sure.
	UnknownGain float32 // It gains this by taking a transition for the first time.
	// An input whose answer is in the tree gains nothing, but may lead to some that do. It counts by KnownShare.
	KnownShare float32 `most:"1"`
	// Wander is the chance of each further random step of a test.
	Wander float32 `most:"1"`
}

// Fitted are weights at which fit/main.go finds no better ones. docs/performance.md has the command.
var Fitted = Weights{
	BasisSuspicion:      0.1,
	SinkSuspicion:       0.1,
	Repeat:              4,
	LoopVisibility:      0.7,
	SinkVisibility:      0.3,
	SeparatorVisibility: 3.5,
	TellingVisibility:   0.75,
	Likeness:            0.3,
	Saturation:          2.5,
	LoopPersistence:     0.8,
	MovePersistence:     0.4,
	RivalGain:           13,
	UnknownGain:         4,
	KnownShare:          0.1,
	Wander:              0.4,
}
