package dot

import (
	"errors"
	"fmt"
	"html"
	"maps"
	"strings"

	gonum "gonum.org/v1/gonum/graph/formats/dot"
	"gonum.org/v1/gonum/graph/formats/dot/ast"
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

// unquote returns the text of an identifier. A line break becomes a line feed.
func unquote(id string) string {
	switch {
	case strings.HasPrefix(id, `"`):
		return unescaper.Replace(id[1 : len(id)-1])
	case strings.HasPrefix(id, "<"):
		return html.UnescapeString(breaks.Replace(id[1 : len(id)-1]))
	}
	return id
}

var (
	unescaper = strings.NewReplacer(`\\`, `\`, `\"`, `"`, `\n`, "\n", `\l`, "\n", `\r`, "\n", "\\\r\n", "", `&amp;`, `&`,
		`\|`, `|`, `\{`, `{`, `\}`, `}`, `\<`, `<`, `\>`, `>`)
	breaks = strings.NewReplacer("<br />", "\n", "<br/>", "\n", "<BR />", "\n", "<BR/>", "\n")
)

func parseGraph(data []byte) (*graph, error) {
	file, err := gonum.ParseBytes(data)
	if err != nil {
		return nil, fmt.Errorf("not valid DOT: %s", strings.Replace(err.Error(), ": error:", ":", 1))
	}
	if len(file.Graphs) != 1 || !file.Graphs[0].Directed {
		return nil, errors.New("expected one digraph")
	}
	g := &graph{attributes: attributes{}, byName: map[string]*node{}}
	return g, g.add(file.Graphs[0].Stmts, nil, nil)
}

func (g *graph) add(statements []ast.Stmt, nodeDefaults, edgeDefaults attributes) error {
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
			err = g.add(s.Stmts, nodeDefaults, edgeDefaults)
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
		g.edges = append(g.edges, edge{g.node(from, nodeDefaults), g.node(to, nodeDefaults), a})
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
