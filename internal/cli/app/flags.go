package app

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"google.golang.org/protobuf/reflect/protoreflect"
)

// ChoiceFlag adds a flag that takes one of a few words, which its help lists
// and the shell completes. What value holds now is the default.
func ChoiceFlag[T ~string](cmd *cobra.Command, value *T, name, usage string, words ...T) {
	c := &choice{word: string(*value), choose: func(i int) { *value = words[i] }}
	for _, word := range words {
		c.words = append(c.words, string(word))
	}
	c.addTo(cmd, name, usage)
}

// enum is a generated enumeration.
type enum interface {
	~int32
	protoreflect.Enum
}

// EnumFlag is ChoiceFlag for the values of an enumeration, but its unspecified one.
func EnumFlag[E enum](cmd *cobra.Command, value *E, name, usage string) {
	values := (*value).Descriptor().Values()
	c := &choice{choose: func(i int) { *value = E(values.Get(i + 1).Number()) }}
	for i := 1; i < values.Len(); i++ {
		c.words = append(c.words, EnumWord(E(values.Get(i).Number())))
	}
	c.addTo(cmd, name, usage)
}

// EnumWord writes ALGORITHM_RPNI_QUOTIENT as rpni-quotient.
func EnumWord[E enum](value E) string {
	prefix := strings.TrimSuffix(fmt.Sprint(E(0)), "UNSPECIFIED")
	return strings.ReplaceAll(strings.ToLower(strings.TrimPrefix(fmt.Sprint(value), prefix)), "_", "-")
}

type choice struct {
	word   string
	words  []string
	choose func(i int)
}

func (c *choice) addTo(cmd *cobra.Command, name, usage string) {
	cmd.Flags().Var(c, name, usage+": "+strings.Join(c.words, ", "))
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(c.words, cobra.ShellCompDirectiveNoFileComp)))
}

func (c *choice) String() string { return c.word }
func (c *choice) Type() string   { return "NAME" }

func (c *choice) Set(word string) error {
	i := slices.Index(c.words, strings.ToLower(word))
	if i < 0 {
		return fmt.Errorf("choose one of %s", strings.Join(c.words, ", "))
	}
	c.word = c.words[i]
	c.choose(i)
	return nil
}
