#!/bin/sh
# Draws the pictures of the gallery and the tutorial, and those of other pages that take one short command.
set -eu
cd "$(dirname "$0")/.."
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
go build -o "$work/dynsim" ./cmd/dynsim

# draw IMAGE PICTURE COMMAND EXAMPLE [FLAG...]
draw() {
	name=$1 picture=$2 command=$3 example=$4
	shift 4
	"$work/dynsim" "$command" "examples/$example.yaml" "$@" --out "$work/$name" >/dev/null
	cp "$work/$name/$picture.png" "docs/images/$name.png"
}

draw gallery-two-neurons phase phase two-neurons
draw gallery-nine phase phase nine-equilibria
draw gallery-nine-basins basins attractors nine-equilibria --grid 768
draw gallery-wilson-cowan phase phase wilson-cowan
draw gallery-wilson-cowan-diagram bifurcations bifurcations wilson-cowan --vary P=0:3
draw gallery-fitzhugh-nagumo phase phase fitzhugh-nagumo
draw gallery-fitzhugh-nagumo-diagram bifurcations bifurcations fitzhugh-nagumo --vary I=0:2
draw gallery-lecar-hopf bifurcations bifurcations morris-lecar-hopf --vary I=0:300
draw bifurcations-snic bifurcations bifurcations morris-lecar-snic --vary I=-20:150
draw gallery-lecar-homoclinic bifurcations bifurcations morris-lecar-homoclinic --vary I=-20:60
draw bifurcations-plane bifurcations bifurcations wilson-cowan-inputs --vary P=-8:8 --vary Q=-12:0
draw gallery-chaos phase phase chaotic-network
draw hopfield-recall recall simulate hopfield
draw hopfield-energy energy simulate hopfield
draw learning-backprop fit simulate backprop
draw learning-kohonen units simulate kohonen
draw art-search search simulate art-letters
draw art-boxes boxes simulate artmap-circle
draw stability-region lyapunov lyapunov reversed-van-der-pol

# The tutorial's pictures come from the models on its page.
awk -v folder="$work" '/^# [a-z]+\.yaml$/ {file = folder "/" $2} /^```/ {file = ""} file {print >file}' docs/tutorial.md
teach() {
	"$work/dynsim" "$3" "$work/$4.yaml" ${5:+"$5"} --out "$work/$1" >/dev/null
	cp "$work/$1/$2.png" "docs/images/tutorial-$1.png"
}
teach neuron timeseries simulate neuron
teach portrait phase phase pair
teach diagram bifurcations bifurcations pair --vary=gain=0.5:2
teach proof lyapunov lyapunov pair
teach recall recall simulate memory
teach energy energy simulate memory
