package cli

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/ggmlpack/ggmlpack/internal/jobs"
	"github.com/ggmlpack/ggmlpack/internal/term/ui"
)

func benchCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "bench FROM",
		Short: "Time every usable backend, device and CPU level on the same work",
		Long:  "Time every usable backend, device and CPU level on 4096x4096 q4_0 weights, for one token and for a batch of 32.\n\n" + fromHelp,
		Args:  cobra.ExactArgs(1),
	}
	var from jobs.From
	addFromFlags(cmd, &from)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		from.Location = args[0]
		return run(cmd.Context(), a, from.Bench, printBench)
	}
	return cmd
}

func printBench(out io.Writer, r *jobs.Timed) {
	printChoice(out, r.Choice)
	fastestToken := time.Duration(math.MaxInt64)
	fastestBatch := time.Duration(math.MaxInt64)
	for _, t := range r.Timings {
		fastestToken = min(fastestToken, cmp.Or(t.Token, fastestToken))
		fastestBatch = min(fastestBatch, cmp.Or(t.Batch, fastestBatch))
	}
	rows := [][]string{{"DEVICE", "ONE TOKEN", "", "BATCH OF 32", "", "DESCRIPTION"}}
	for _, t := range r.Timings {
		token, tokenBar := speedBar(t.Token, fastestToken)
		batch, batchBar := speedBar(t.Batch, fastestBatch)
		rows = append(rows, []string{jobs.TimingName(t), token, tokenBar, batch, batchBar, t.Description})
	}
	fmt.Fprintln(out, "\n4096x4096 q4_0 weights; a longer bar is faster")
	ui.Table(out, rows)
}

func speedBar(taken, fastest time.Duration) (figure, bar string) {
	if taken == 0 {
		return "-", ""
	}
	const width = 20
	eighths := max(1, int(math.Round(8*width*fastest.Seconds()/taken.Seconds())))
	bar = strings.Repeat("█", eighths/8) + []string{"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"}[eighths%8]
	return fmt.Sprintf("%8.3f ms", taken.Seconds()*1e3), bar
}
