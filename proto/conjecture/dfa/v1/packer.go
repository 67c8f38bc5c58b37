package dfav1

// Packer builds packed batches, a symbol at a time. The zero value is ready.
// Within a batch, either every word has a label or none has, and likewise outputs.
type Packer struct {
	batch            PackedExamples
	symbols, outputs numbering
	length           uint32 // of the open word
	outputLength     uint32
	lastWide         int // len(Symbols) of the last batch
}

// Number returns the number of a symbol in the present batch.
func (p *Packer) Number(name string) uint32 { return p.symbols.intern(name) }

// Lookup is Number for a symbol that the batch has already. It does not allocate.
func (p *Packer) Lookup(name []byte) (number uint32, known bool) { return p.symbols.lookup(name) }

// Symbol appends a symbol, by its Number, to the open word.
func (p *Packer) Symbol(number uint32) {
	p.length++
	b := &p.batch
	if number <= 0xff && b.Symbols == nil {
		b.SymbolBytes = append(b.SymbolBytes, byte(number))
		return
	}
	if b.Symbols == nil {
		b.Symbols = make([]uint32, len(b.SymbolBytes), max(len(b.SymbolBytes), p.lastWide+p.lastWide/16))
		for i, narrow := range b.SymbolBytes {
			b.Symbols[i] = uint32(narrow)
		}
		b.SymbolBytes = nil
	}
	b.Symbols = append(b.Symbols, number)
}

// Symbols appends symbols whose Numbers fit into a byte.
func (p *Packer) Symbols(numbers []byte) {
	if b := &p.batch; b.Symbols == nil {
		b.SymbolBytes = append(b.SymbolBytes, numbers...)
		p.length += uint32(len(numbers))
		return
	}
	for _, number := range numbers {
		p.Symbol(uint32(number))
	}
}

// Output appends an output to the open word.
func (p *Packer) Output(name string) {
	p.outputLength++
	p.batch.Outputs = append(p.batch.Outputs, p.outputs.intern(name))
}

// KnownOutput is Output for a name that the batch has already, and reports
// whether it has. It does not allocate.
func (p *Packer) KnownOutput(name []byte) bool {
	number, known := p.outputs.lookup(name)
	if known {
		p.outputLength++
		p.batch.Outputs = append(p.batch.Outputs, number)
	}
	return known
}

// Label says whether the open word is accepted.
func (p *Packer) Label(accept bool) { p.batch.Accept = append(p.batch.Accept, accept) }

// End closes the open word.
func (p *Packer) End() {
	b := &p.batch
	if len(b.Outputs) > 0 {
		without := len(b.Lengths) - len(b.OutputLengths) // the words before the first output
		b.OutputLengths = append(append(b.OutputLengths, make([]uint32, without)...), p.outputLength)
	}
	b.Lengths = append(b.Lengths, p.length)
	p.length, p.outputLength = 0, 0
}

// Add appends a whole example.
func (p *Packer) Add(example *Example) {
	for _, name := range example.Word() {
		p.Symbol(p.Number(name))
	}
	for _, name := range example.GetOutputs() {
		p.Output(name)
	}
	if example.Accept != nil {
		p.Label(*example.Accept)
	}
	p.End()
}

// Len returns the number of closed words in the present batch.
func (p *Packer) Len() int { return len(p.batch.Lengths) }

// Bytes estimates the present batch's size on the wire.
func (p *Packer) Bytes() int {
	b := &p.batch
	return p.symbols.bytes + p.outputs.bytes + 3*len(b.Lengths) + len(b.SymbolBytes) + 2*(len(b.Symbols)+len(b.Outputs))
}

// Drop forgets the symbols and outputs of the open word, which has no label yet.
func (p *Packer) Drop() {
	b := &p.batch
	b.Symbols = part(b.Symbols, 0, len(b.Symbols)-int(p.length))
	b.SymbolBytes = part(b.SymbolBytes, 0, len(b.SymbolBytes)-int(p.length))
	b.Outputs = part(b.Outputs, 0, len(b.Outputs)-int(p.outputLength))
	p.length, p.outputLength = 0, 0
}

// Take returns the present batch and starts a new one, with new Numbers.
func (p *Packer) Take() *Examples {
	b := &p.batch
	packed := &PackedExamples{
		Alphabet: p.symbols.names, Lengths: b.Lengths, Symbols: b.Symbols, SymbolBytes: b.SymbolBytes, Accept: b.Accept,
	}
	if len(b.Outputs) > 0 {
		packed.OutputAlphabet = p.outputs.names
		packed.OutputLengths = b.OutputLengths
		packed.Outputs = b.Outputs
	}
	// The next batch will be much like this one, so it need not grow step by step.
	symbols := numbering{cache: p.symbols.cache}
	outputs := numbering{cache: p.outputs.cache}
	*p = Packer{symbols: symbols, outputs: outputs, lastWide: len(b.Symbols), batch: PackedExamples{
		Lengths: roomFor(b.Lengths), SymbolBytes: roomFor(b.SymbolBytes), Accept: roomFor(b.Accept),
		OutputLengths: roomFor(b.OutputLengths), Outputs: roomFor(b.Outputs),
	}}
	return &Examples{Packed: packed}
}

func roomFor[T any](like []T) []T {
	if len(like) == 0 {
		return nil
	}
	return make([]T, 0, len(like)+len(like)/16)
}
