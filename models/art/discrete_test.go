package art

import (
	"math"
	"sync"
	"testing"
)

func TestGoroutinesShareALearnerToClassify(t *testing.T) {
	learner := Learner{Templates: [][]float64{{0.1, 0.8}, {0.8, 0.1}}}
	var group sync.WaitGroup
	for want, u := range []float64{0.15, 0.85} {
		group.Go(func() {
			for range 2000 {
				if got := learner.Classify([]float64{u, 1 - u}).Category; got != want {
					t.Errorf("%v has category %d, want %d", u, got, want)
					return
				}
			}
		})
	}
	group.Wait()
}

func TestALearnerRefusesUnfitPatternsAndHasTheVigilanceOfAFile(t *testing.T) {
	var learner Learner
	learner.Learn([]float64{1, 1, 0, 0})
	if got := learner.Learn([]float64{1, 1, 1, 0}).Category; got != 1 || learner.Err() != nil {
		t.Errorf("a match of 2/3 gives category %d, %v", got, learner.Err())
	}
	for _, pattern := range [][]float64{{2, 0, 0, 0}, {math.NaN(), 1, 0, 0}, {1}} {
		if learner.Learn(pattern).Category != -1 || learner.Err() == nil || len(learner.Templates) != 2 {
			t.Errorf("%v was learned", pattern)
		}
	}
}

func TestALearnerRefusesToMixLabelledAndUnlabelledPatterns(t *testing.T) {
	var l Learner
	l.Learn([]float64{1, 0})
	if got := l.LearnLabel([]float64{0, 1}, 7); got.Category != -1 || l.Err() == nil {
		t.Errorf("got %v, and the labels %v", got, l.Labels)
	}
}
