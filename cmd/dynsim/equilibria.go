package main

import (
	"fmt"
	"maps"
	"math/cmplx"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"gonum.org/v1/gonum/mat"

	"github.com/dynsim/dynsim/data"
	"github.com/dynsim/dynsim/equilibrium"
	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/figure"
)

func equilibriaCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "equilibria MODEL",
		Short: "Find and classify all equilibria, and prove that none is missing",
		Example: `  dynsim equilibria two-neurons.yaml
  dynsim equilibria network.yaml --near --set v=0.5   # the one near a state, at any size
  dynsim equilibria trained.yaml --from states.npy    # fixed and slow points near recorded states`,
	}
	var settings equilibrium.Settings
	near := command.Flags().Bool("near", false, "find only the equilibrium near the initial state")
	from := command.Flags().String("from", "", "a `FILE` of states to search from, one in each row, in place of the default starts")
	command.Flags().Var((*natural)(&settings.Boxes), "boxes", "the most boxes that the proof examines (default: some seconds' worth)")
	command.Flags().Var((*natural)(&settings.Starts), "starts", "the number of starts if the proof does not finish (default: until each equilibrium has been met several times)")
	command.Flags().Var((*natural)(&settings.Leading), "leading", "how many eigenvalues to find with delays, or for over 200 states (default 6)")
	command.MarkFlagsMutuallyExclusive("near", "from")
	return modelCommand(command, func(j *job) (err error) {
		if len(j.system.WithoutDetectors().Events) > 0 {
			j.warn("these are the equilibria of the flow between events; any that runs cannot reach is marked as beyond a threshold")
		}
		if *near {
			point, err := equilibrium.Near(j.ctx, j.system, j.system.Initial(), &settings)
			if err != nil {
				return err
			}
			j.say("%s: the equilibrium near the initial state; there may be others", j.title())
			j.report("complete", false)
			return j.tellEquilibria(&equilibrium.Result{Points: []equilibrium.Point{*point}})
		}
		if *from != "" {
			if settings.From, err = j.loadStates(*from); err != nil {
				return err
			}
		}
		result, err := equilibrium.Find(j.ctx, j.system, &settings)
		if err != nil {
			return err
		}
		j.tellSearch(result)
		if err := j.tellEquilibria(result); err != nil {
			return err
		}
		return j.tellSlowPoints(result.Slow)
	})
}

// loadStates reads flat states. The last axes of an array may have the shape of the one state, as in trials by time by units.
func (j *job) loadStates(path string) (*mat.Dense, error) {
	j.loads(path)
	array, err := data.Load(path)
	if err != nil {
		return nil, inFile(path, err)
	}
	size, fits := j.system.Size(), j.system.Size() == 1 && len(array.Shape) < 2
	for axis := range array.Shape {
		fits = fits || array.Shape[axis:].Size() == size
	}
	if !fits || len(array.Data) == 0 {
		return nil, badInput("%s has shape %v, but a state has %d elements; give one state in each row, with no other columns", path, array.Shape, size)
	}
	return mat.NewDense(len(array.Data)/size, size, array.Data), nil
}

func (j *job) tellSearch(r *equilibrium.Result) {
	proof := "proven to be all"
	if !r.Complete {
		proof = "not proven to be all"
		j.warn("the list may be incomplete: %s", r.Reason)
	}
	j.say("%s: %s, %s", j.title(), countEquilibria(r.Points), proof)
	j.tellRegion(r.Region)
	if j.system.Size() > fewStates && len(r.Points) > 1 {
		j.say("By their unstable directions: %s", tallyDirections(r.Points))
	}
	j.report("complete", r.Complete)
	j.report("boxes", r.Boxes)
	j.report("starts", r.Starts)
	j.report("index_sum", ifKnown(r.IndexSum, r.IndexApplies))
	if r.IndexApplies && !r.Complete && r.IndexSum == 1 {
		j.say("Their indices add up to 1, as those of a complete list do.")
	}
}

// fewStates is the most for which the states themselves show where an equilibrium lies.
const fewStates = 3

func tallyDirections(points []equilibrium.Point) string {
	tally, unknown := map[int]int{}, len(points)
	for _, p := range points {
		if count, known := p.UnstableDirections(); known {
			tally[count]++
			unknown--
		}
	}
	var parts []string
	for _, count := range slices.Sorted(maps.Keys(tally)) {
		parts = append(parts, fmt.Sprintf("%d with %d", tally[count], count))
	}
	if unknown > 0 {
		parts = append(parts, fmt.Sprintf("%d not counted", unknown))
	}
	return strings.Join(parts, ", ")
}

func countEquilibria(points []equilibrium.Point) string {
	isolated := len(slices.DeleteFunc(slices.Clone(points), func(p equilibrium.Point) bool { return !p.Isolated }))
	text := fmt.Sprintf("%d equilibria", isolated)
	if isolated == 1 {
		text = "1 equilibrium"
	}
	sets := count(len(points)-isolated, "set") + " of equilibria"
	switch isolated {
	case len(points):
		return text
	case 0:
		return sets
	}
	return text + " and " + sets
}

// tellRegion says which box was searched, and where it came from.
func (j *job) tellRegion(r equilibrium.Region) {
	if text := j.nameRegion(r); r.Source == equilibrium.Chosen {
		j.warn("the model has no full region, so dynsim chose %s; nothing is claimed outside it", text)
	}
}

// nameRegion is tellRegion for a result that holds outside the region too. It returns the ranges as text.
func (j *job) nameRegion(r equilibrium.Region) string {
	var ranges object
	var parts []string
	for i, high := range j.system.Split(r.Max) {
		name, low := j.system.States[i].Name, j.system.Split(r.Min)[i]
		ranges.set(name, []expr.Array{low, high})
		parts = append(parts, fmt.Sprintf("%s in [%.6g, %.6g]", name, slices.Min(low.Data), slices.Max(high.Data)))
	}
	j.report("region", object{{"source", r.Source}, {"ranges", ranges}})
	text := strings.Join(abridged(parts, mostStatesNamed, "...", strings.TrimSpace), ", ")
	notes := map[equilibrium.Source]string{equilibrium.Trapping: " (derived: it holds every equilibrium)", equilibrium.Chosen: " (chosen)"}
	j.say("Region: %s%s", text, notes[r.Source])
	return text
}

// equilibria returns points as JSON.
func (j *job) equilibria(points []equilibrium.Point) []object {
	objects := make([]object, len(points))
	for i, p := range points {
		objects[i] = object{
			{"state", j.state(p.State)}, {"stability", p.Stability}, {"kind", p.Kind}, {"isolated", p.Isolated}, {"proven", p.Proven},
			{"unstable_directions", ifKnown(p.UnstableDirections())}, {"sliding", p.Sliding}, {"beyond_threshold", p.BeyondThreshold},
			{"eigenvalues", p.Eigenvalues}, {"eigenvectors", p.Eigenvectors},
		}
		if !p.Isolated {
			objects[i] = append(objects[i], field{"dimension", p.Dimension}, field{"members", p.Members})
		}
	}
	return objects
}

// describeEigenvalues words the leading ones, with each complex pair as one.
func describeEigenvalues(values []complex128) string {
	const most = 6
	upper := slices.DeleteFunc(slices.Clone(values), func(v complex128) bool { return !(imag(v) >= 0) })
	return strings.Join(abridged(upper, most, "...", func(v complex128) string {
		if imag(v) == 0 {
			return fmt.Sprintf("%.5g", real(v)+0)
		}
		return fmt.Sprintf("%.5g ± %.5gi", real(v)+0, imag(v))
	}), ", ")
}

func (j *job) tellEquilibria(r *equilibrium.Result) error {
	points := r.Points
	stable := len(slices.DeleteFunc(slices.Clone(points), func(p equilibrium.Point) bool { return !p.Attracts() }))
	j.sayEach(abridged(points, mostListed, fmt.Sprintf("and %%d more; %d of the %d are stable", stable, len(points)), func(p equilibrium.Point) string {
		line := fmt.Sprintf("%-16s %s", p.Describe(), j.describeState(p.State))
		if len(p.Eigenvalues) > 0 {
			line += "; eigenvalues " + describeEigenvalues(p.Eigenvalues)
		}
		return line
	}))
	j.report("equilibria", j.equilibria(points))
	if len(points)+len(r.Slow) > 0 {
		j.picture("equilibria", func() *figure.Figure { return j.drawEquilibria(r) })
	}
	t := j.newTable("equilibria.csv", j.labels(), []string{"leading real part", "leading imaginary part", "stability", "kind"})
	for _, p := range points {
		leading := append(slices.Clone(p.Eigenvalues), cmplx.NaN())[0]
		t.add(append(slices.Clone(p.State), real(leading), imag(leading)), string(p.Stability), string(p.Kind))
	}
	return t.commit()
}

func (j *job) tellSlowPoints(slow []equilibrium.SlowPoint) error {
	const listed = 5
	word := func(p equilibrium.SlowPoint) string {
		return fmt.Sprintf("%-16s %s; speed %.3g", "slow point", j.describeState(p.State), p.Speed)
	}
	j.sayEach(abridged(slow, listed, "and %d more slow points", word))
	var objects []object
	for _, p := range slow {
		objects = append(objects, object{{"state", j.state(p.State)}, {"speed", p.Speed}, {"eigenvalues", p.Eigenvalues}})
	}
	if j.report("slow_points", objects); len(slow) == 0 {
		return nil
	}
	return j.tableOf("slow-points.csv", append(j.labels(), "speed"), len(slow), func(i int) []float64 {
		return append(slices.Clone(slow[i].State), slow[i].Speed)
	})
}

func (j *job) drawEquilibria(r *equilibrium.Result) *figure.Figure {
	points := r.Points
	if j.system.Size() > fewStates && len(points)+len(r.Runs) > 1 || len(points) == 0 {
		return figure.FixedPoints(j.title(), r)
	}
	eigenvalues := figure.Eigenvalues(points)
	eigenvalues.Title = "Eigenvalues"
	if j.system.Size() == 1 || len(points) == 1 && points[0].Isolated {
		return figure.New(j.title(), eigenvalues)
	}
	states := figure.NewPanel(j.system.Label(0), j.system.Label(1))
	states.Title = "Equilibria"
	if j.system.Size() > 2 {
		states.Title = "Equilibria, projected"
	}
	states.Equilibria(points)
	return figure.New(j.title(), states, eigenvalues)
}
