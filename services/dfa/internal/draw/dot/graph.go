package dot

import (
	"context"
	"errors"
	"fmt"
	"html"
	"maps"
	"regexp"
	"strings"
	"sync"
	"unicode/utf8"

	gonum "gonum.org/v1/gonum/graph/formats/dot"
	"gonum.org/v1/gonum/graph/formats/dot/ast"

	"github.com/conjecture-lab/conjecture/internal/budget"
	"github.com/conjecture-lab/conjecture/internal/fault"
)

// graph is a DOT file with its defaults applied and its subgraphs flattened.
type graph struct {
	attributes attributes
	nodes      []*node
	byName     map[string]*node
	edges      []edge
}

type node struct {
	name string
	attributes
	state int
}

func (n *node) accepts() bool {
	return n.get("shape") == "doublecircle" || n.get("shape") == "doubleoctagon" || n.get("peripheries") == "2"
}

type edge struct {
	from, to *node
	attributes
}

func (e edge) String() string { return fmt.Sprintf("the edge %q -> %q", e.from.name, e.to.name) }

// attributes holds values as they are written, with their quotes.
type attributes map[string]string

func (a attributes) with(list []*ast.Attr) attributes {
	merged := attributes{}
	maps.Copy(merged, a)
	for _, attribute := range list {
		merged[unquote(attribute.Key)] = attribute.Val
	}
	return merged
}

func (a attributes) get(key string) string { return unquote(a[key]) }

func (a attributes) isHTML(key string) bool { return strings.HasPrefix(a[key], "<") }

// verbatim returns what stands between a value's quotes, with no escape resolved.
func (a attributes) verbatim(key string) string {
	if value := a[key]; strings.HasPrefix(value, `"`) {
		return strings.ReplaceAll(value[1:len(value)-1], replacementStandIn, replacement)
	}
	return a.get(key)
}

// unquote returns the text that Graphviz shows for an identifier. A line break
// or the end of a table's row becomes a line feed, and cells have a space between them.
func unquote(id string) string {
	switch {
	case strings.HasPrefix(id, `"`):
		id = unescaper.Replace(id[1 : len(id)-1])
	case strings.HasPrefix(id, "<"):
		id = htmlSpace().ReplaceAllString(id[1:len(id)-1], " ")
		id = htmlBreak().ReplaceAllString(id, "\n")
		id = htmlCell().ReplaceAllString(id, " ")
		id = strings.TrimSpace(htmlTag().ReplaceAllString(id, ""))
	}
	if strings.Contains(id, "&") {
		id = entity().ReplaceAllStringFunc(id, resolveEntity)
	}
	return strings.ReplaceAll(id, replacementStandIn, replacement)
}

// resolveEntity leaves "&ampere;" alone, which HTML would read as "&ere;".
func resolveEntity(name string) string {
	if text := html.UnescapeString(name); utf8.RuneCountInString(text) == 1 {
		return text
	}
	return name
}

var (
	unescaper = strings.NewReplacer(`\\`, `\`, `\"`, `"`, `\n`, "\n", `\l`, "\n", `\r`, "\n", "\\\r\n", "",
		`\|`, `|`, `\{`, `{`, `\}`, `}`, `\<`, `<`, `\>`, `>`)
	htmlSpace = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\s*[\n\r\t]\s*`) })
	htmlBreak = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)<br\b[^>]*>|</tr>`) })
	htmlCell  = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)\s*</td>\s*<td\b[^>]*>\s*`) })
	htmlTag   = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`<[^>]*>`) })
	entity    = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`&#?\w+;`) })
)

// The parser takes U+FFFD for a broken encoding, so it gets a noncharacter in its place.
const (
	replacement        = "\ufffd"
	replacementStandIn = "\uffff"
)

// The parser recurses along a chain of edges and into subgraphs, so both are bounded.
const (
	maxLinks   = 2_000_000
	maxNesting = 100
)

func parseGraph(ctx context.Context, data []byte) (*graph, error) {
	text := strings.TrimPrefix(string(data), "\ufeff") + "\n" // a last comment needs its line end
	links := strings.Count(text, "->") + strings.Count(text, "--") + strings.Count(text, "{")
	if links > maxLinks {
		return nil, fault.Limitf("a DOT file may have %d edges: keep a larger model as JSON", maxLinks)
	}
	const bytesPerCharacter, bytesPerLink = 32, 500 // in the syntax tree and the graph
	if err := budget.Hold(ctx, int64(bytesPerCharacter*len(text)+bytesPerLink*links)); err != nil {
		return nil, err
	}
	file, err := gonum.ParseString(strings.ReplaceAll(text, replacement, replacementStandIn))
	if err != nil {
		return nil, fmt.Errorf("not valid DOT: %s", strings.Replace(err.Error(), ": error:", ":", 1))
	}
	if len(file.Graphs) != 1 || !file.Graphs[0].Directed {
		return nil, errors.New("expected one digraph")
	}
	g := &graph{attributes: attributes{}, byName: map[string]*node{}}
	return g, g.add(file.Graphs[0].Stmts, nil, nil, 0)
}

func (g *graph) add(statements []ast.Stmt, nodeDefaults, edgeDefaults attributes, depth int) error {
	if depth > maxNesting {
		return fault.Limitf("subgraphs are nested more than %d deep", maxNesting)
	}
	for _, statement := range statements {
		var err error
		switch s := statement.(type) {
		case *ast.Attr:
			g.attributes[unquote(s.Key)] = s.Val
		case *ast.AttrStmt:
			switch s.Kind {
			case ast.NodeKind:
				nodeDefaults = nodeDefaults.with(s.Attrs)
			case ast.EdgeKind:
				edgeDefaults = edgeDefaults.with(s.Attrs)
			default:
				g.attributes = g.attributes.with(s.Attrs)
			}
		case *ast.NodeStmt:
			n := g.node(s.Node, nodeDefaults)
			n.attributes = n.with(s.Attrs)
		case *ast.EdgeStmt:
			err = g.addEdges(s, nodeDefaults, edgeDefaults.with(s.Attrs))
		case *ast.Subgraph:
			err = g.add(s.Stmts, nodeDefaults, edgeDefaults, depth+1)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (g *graph) addEdges(s *ast.EdgeStmt, nodeDefaults, a attributes) error {
	for tail, link := s.From, s.To; link != nil; tail, link = link.Vertex, link.To {
		from, fromNode := tail.(*ast.Node)
		to, toNode := link.Vertex.(*ast.Node)
		if !fromNode || !toNode {
			return errors.New("an edge must join two states, not groups of them")
		}
		e := edge{g.node(from, nodeDefaults), g.node(to, nodeDefaults), a}
		reversed := edge{e.to, e.from, a}
		switch a.get("dir") {
		case "back":
			g.edges = append(g.edges, reversed)
		case "both":
			g.edges = append(g.edges, e, reversed)
		default:
			g.edges = append(g.edges, e)
		}
	}
	return nil
}

func (g *graph) node(id *ast.Node, defaults attributes) *node {
	name := unquote(id.ID)
	if g.byName[name] == nil {
		g.byName[name] = &node{name: name, attributes: defaults}
		g.nodes = append(g.nodes, g.byName[name])
	}
	return g.byName[name]
}
