#!/usr/bin/env bash
# Tune every family of library.txt, in about an hour: tune-all.sh CORPUS TRAIN
# CORPUS has the folders large, calgary and canterbury of docs/benchmarks.md. collect.py makes TRAIN.
set -euo pipefail
large=$1/large calgary=$1/calgary canterbury=$1/canterbury train=$2
tune() { python "$(dirname "$0")/tune.py" "$@"; }

tune --family prose --limit 2000000 "$large/dickens"
tune --family code --limit 700000 "$large"/{pysrc.tar,xml,aws.json} "$train/include.tar"
tune --family wide --family utf16 --family arm64 --limit 700000 "$train"/{russian.txt,*.utf16,arm64.so}
tune --family table --limit 500000 "$large/flights.csv" "$train"/{*.csv,unicode.ssv}
tune --family dna --limit 1500000 "$large/ecoli.dna" "$train/klebsiella.fna"
tune --family x86 --family x86-64 --limit 800000 "$large"/{ooffice,python-x64.elf,mixed.tar} "$train/i386.so"
tune --family binary --limit 500000 "$large/python-x64.elf" "$train"/{i386.so,arm64.so} "$calgary/obj2"
tune --family strings --limit 2500000 "$large/osdb"
tune --family records --family rows --limit 300000 "$train"/{grid.f32,faces.f64,scan.pbm,palette.bmp} \
    "$calgary"/{geo,pic} "$canterbury/kennedy.xls"
tune --family image --family sound --limit 400000 "$large"/{mr,audio.wav} "$train"/{coffee.ppm,cat.bmp,coins.pgm,*.wav}
