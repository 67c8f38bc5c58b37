package budget

import "context"

type jobKey struct{}

// Job runs a learner, which starts with as much memory again as its call holds
// in examples, and asks for more with Need. All of that is released afterwards.
func Job(ctx context.Context, run func(context.Context) error) error {
	defer Release(ctx, Work)
	job, refuse := context.WithCancelCause(ctx)
	defer refuse(nil)
	job = context.WithValue(job, jobKey{}, refuse)
	err := Need(job, Reserved(job, Held))
	if err == nil {
		err = run(job)
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if job.Err() != nil {
		return context.Cause(job)
	}
	return err
}

// Need raises a job's memory to at least so many bytes. If they are refused, the
// whole Job ends with that error, or outside one the whole call. A learner therefore
// never returns a poorer result because a part of it found no room.
func Need(ctx context.Context, bytes int64) error {
	err := Want(ctx, bytes)
	if refuse, ok := ctx.Value(jobKey{}).(context.CancelCauseFunc); ok && err != nil && ctx.Err() == nil {
		refuse(err)
	}
	return err
}

// Want is Need for work on which the result does not depend. The job survives a refusal.
func Want(ctx context.Context, bytes int64) error {
	if bytes <= Reserved(ctx, Work) {
		return nil
	}
	return Reserve(ctx, Work, bytes)
}

// Growth is Need for a loop whose memory grows at each step. It asks seldom, and ahead.
type Growth struct{ asked int64 }

// To makes sure of so many bytes.
func (g *Growth) To(ctx context.Context, bytes int64) error {
	if bytes <= g.asked {
		return nil
	}
	g.asked = bytes + bytes/4
	return Need(ctx, g.asked)
}
