package source

import (
	"context"
	"iter"

	"gooseneck/internal/base/parallel"
	"gooseneck/internal/engine"
	"gooseneck/internal/format/delimited"
)

// MaxWorkers limits how many chunks are parsed at once. One reader cannot keep more cores busy.
const MaxWorkers = 8

// Split works on chunks on all cores and uses the results in order. What came before a faulty record is still
// used, so that the rows do not depend on where the chunks were cut.
func Split[R any](ctx context.Context, env *engine.Env, chunks func(context.Context) iter.Seq2[delimited.Chunk, error],
	work func(delimited.Chunk) (R, error), use func(R) error,
) error {
	type outcome struct {
		result R
		err    error
	}
	return parallel.Ordered(ctx, min(env.Workers, MaxWorkers), chunks,
		func(chunk delimited.Chunk) (outcome, error) {
			result, err := work(chunk)
			return outcome{result, err}, nil
		},
		func(o outcome) error {
			if err := use(o.result); err != nil {
				return err
			}
			return o.err
		})
}
