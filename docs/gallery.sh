#!/bin/sh
# Draws the pictures of gallery.md from the bundled examples.
set -eu
cd "$(dirname "$0")/.."
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
go build -o "$work/dynsim" ./cmd/dynsim

# draw NAME PICTURE COMMAND EXAMPLE [FLAG...]
draw() {
	name=$1 picture=$2 command=$3 example=$4
	shift 4
	"$work/dynsim" "$command" "examples/$example.yaml" "$@" --out "$work/$name" >/dev/null
	cp "$work/$name/$picture.png" "docs/images/gallery-$name.png"
}

draw two-neurons phase phase two-neurons
draw nine phase phase nine-equilibria
draw nine-basins basins attractors nine-equilibria --grid 768
draw wilson-cowan phase phase wilson-cowan
draw wilson-cowan-diagram bifurcations bifurcations wilson-cowan --vary P=0:3
draw fitzhugh-nagumo phase phase fitzhugh-nagumo
draw fitzhugh-nagumo-diagram bifurcations bifurcations fitzhugh-nagumo --vary I=0:2
draw lecar-hopf bifurcations bifurcations morris-lecar-hopf --vary I=0:300
draw lecar-snic bifurcations bifurcations morris-lecar-snic --vary I=-20:150
draw lecar-homoclinic bifurcations bifurcations morris-lecar-homoclinic --vary I=-20:60
draw plane bifurcations bifurcations wilson-cowan-inputs --vary P=-8:8 --vary Q=-12:0
mv docs/images/gallery-lecar-snic.png docs/images/bifurcations-snic.png
mv docs/images/gallery-plane.png docs/images/bifurcations-plane.png
draw chaos phase phase chaotic-network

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
