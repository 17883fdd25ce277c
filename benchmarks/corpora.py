"""The files of each corpus, by kind and name. docs/corpora.md lists their sources and licences."""

import bz2

from conversions import head, picture, r_text, scanned, tar, unzipped, wav


def training(packages):
    russian = packages["fortunes-ru"].read("fortunes/ru/*").decode(errors="replace")
    english = packages["jargon-text"].read("jargon.txt.gz").decode()
    scripts = packages["libjs-leaflet"].members("leaflet.js", "leaflet.min.js*")
    skimage, sounds = packages["python3-skimage"], packages["sonic-pi-samples"]
    return {
        "text": {
            "austen.txt": head(r_text(packages["r-cran-janeaustenr"]), 2_000_000),
            "chinese.man": head(packages["manpages-zh"].read("zh_CN/man1/*.gz"), 1_500_000),
            "countries.json": packages["world-countries"].read("package/countries.json"),
            "english.utf16": english[:700_000].encode("utf-16"),
            "glib.xml": head(packages["libgirepository1.0-dev"].read("GLib-2.0.gir"), 2_000_000),
            "html.tar": tar(packages["sphinx-doc"].members("html/usage/**/*.html"), 1_800_000),
            "include.tar": tar(packages["libstdc++-12-dev"].members("c++/12/bits/*"), 2_500_000),
            "italian.txt": packages["fortunes-it"].read("fortunes/it/*"),
            "javascript.tar": tar(scripts | packages["libjs-three"].members("three/three.min.js")),
            "python.tar": tar(packages["python3-sympy"].members("sympy/*/*.py"), 1_900_000),
            "russian.txt": russian[:900_000].encode(),
            "russian.utf16": russian[900_000:1_400_000].encode("utf-16"),
            "zabbix.sql": head(packages["zabbix-server-pgsql"].read("data.sql.gz"), 2_000_000),
        },
        "records": {
            "access.log": packages["logstalgia"].read("example.log"),
            "airports.csv": packages["python3-vega-datasets"].read("_data/airports.csv"),
            "aligned.sam": packages["samtools-test"].read("dat/mpileup.?.sam"),
            "birdstrikes.csv": packages["vega-datasets"].read("birdstrikes.csv"),
            "flights.csv": head(packages["vega-datasets"].read("flights-3m.csv"), 3_000_000),
            "tracts.dbf": packages["r-cran-spdata"].read("boston_tracts.dbf"),
            "unicode.ssv": packages["unicode-data"].read("UnicodeData.txt"),
            "variants.vcf": head(packages["r-bioc-variantannotation"].read("chr22.vcf.gz"), 2_000_000),
            "weather.csv": packages["python3-vega-datasets"].read("seattle-temps.csv"),
            "wubi.db": packages["ibus-table-wubi"].read("wubi-jidian86.db"),
        },
        "numbers": {
            "borders.shp": packages["r-cran-spdata"].read("NY8_utm18.shp"),
            "faces.f64": skimage.read("lfw_subset.npy"),
            "grid.f32": packages["proj-data"].read("CHENYX06.gsb")[:1_500_000],
        },
        "genomes": {
            "klebsiella.fna": packages["kleborate-examples"].read("MGH78578.fna.xz")[:2_000_000],
            "nanopore.fq": head(packages["qcat-examples"].read("nobarcode_1k.fastq.gz"), 2_000_000),
            "streptococcus.fna": packages["abacas-examples"].read("SS_SC84.dna.gz"),
        },
        "programs": {
            "arm64.so": packages["libc6-arm64-cross"].read("lib/libc.so.6"),
            "i386.so": packages["libc6-i386-cross"].read("lib/libc.so.6"),
            "lxml-x86.dll": packages["lxml"].read("etree.*.pyd"),
            "x64.so": packages["libc6-amd64-cross"].read("lib/libc.so.6"),
            "zabbix-x64.elf": packages["zabbix-server-pgsql"].read("sbin/zabbix_server"),
        },
        "media": {
            "cat.bmp": picture(skimage.path("data/chelsea.png"), "BMP"),
            "coffee.ppm": picture(skimage.path("data/coffee.png"), "PPM"),
            "coins.pgm": picture(skimage.path("data/coins.png"), "PPM"),
            "drone.wav": wav(sounds.path("ambi_drone.flac")),
            "mri.nii": packages["python3-nibabel"].read("example4d.nii.gz"),
            "palette.bmp": picture(skimage.path("data/coffee.png"), "BMP", colours=64),
            "scan.pbm": scanned(english[200_000:203_500], packages["fonts-dejavu-core"].path("*Serif.ttf")),
            "tabla.wav": wav(sounds.path("loop_tabla.flac")),
        },
        "packed": {
            "gz.tar": tar(packages["manpages-zh"].members("zh_TW/man*/*.gz"), 1_500_000),
            "jpeg.tar": tar(packages["xplanet-images"].members("*.jpg")),
            "office.tar": tar(packages["r-cran-openxlsx"].members("*.xlsx")),
            "pdf.tar": tar(packages["gnuplot-doc"].members("*.pdf")),
            "png.tar": tar(packages["sphinx-doc"].members("*.png")),
            "zip.tar": tar(packages["libguava-java"].members("*.jar")),
        },
    }


def unseen(packages):
    terrain = packages["python-matplotlib-data"].path("jacksboro_fault_dem.npz")
    return {
        "text": {
            "chinese.txt": packages["fortunes-zh"].read("fortunes/chinese"),
            "foldoc.txt": packages["dict-foldoc"].read("foldoc.dict.dz"),
            "german.utf16": packages["fortunes-de"].read("fortunes/de/zitate").decode().encode("utf-16"),
            "go.tar": tar(packages["golang-1.19-src"].members("go-1.19/src/[d-n]*/**/*.go"), 10_000_000),
            "html.tar": tar(packages["sqlite3-doc"].members("doc/sqlite3/*.html"), 2_000_000),
            "languages.json": packages["iso-codes"].read("json/iso_639-3.json"),
            "languages.xml": packages["iso-codes"].read("iso-codes/iso_639-3.xml"),
            "moby-dick.txt": r_text(packages["r-cran-tokenizers"]),
            "pdf-worker.js": packages["libjs-pdf"].read("pdf/build/pdf.worker.js"),
            "perl.tar": tar(packages["perl-modules-5.36"].members("perl/5.36.0/**/*.pm"), 5_000_000),
        },
        "records": {
            "aligned.sam": packages["r-bioc-rsamtools"].read("extdata/ex1.sam"),
            "oui.csv": packages["ieee-data"].read("ieee-data/oui.csv"),
            "proj.db": packages["proj-data"].read("proj.db"),
            "unihan.tsv": packages["unicode-data"].read("Unihan_IRGSources.txt.bz2")[:5_000_000],
        },
        "numbers": {
            "elevation.npy": unzipped(terrain, "elevation.npy"),
            "geoid.f32": packages["proj-data"].read("egm96_15.gtx"),
        },
        "genomes": {
            "klebsiella.fna": packages["kleborate-examples"].read("NTUH-K2044.fna.xz"),
            "reads.fq": packages["bowtie2-examples"].read("longreads.fq.gz"),
            "short-reads.fq": packages["filtlong-data"].read("test_reference_1.fastq.gz"),
        },
        "programs": {
            "git-x64.elf": packages["git"].read("usr/bin/git"),
            "libstdc++-arm64.so": packages["libstdc++6-arm64-cross"].read("libstdc++.so.6.0.30"),
            "libstdc++-x86.so": packages["lib32stdc++6"].read("libstdc++.so.6.0.30"),
        },
        "media": {
            "face.rgb": bz2.decompress(packages["python3-scipy"].path("misc/face.dat").read_bytes()),
            "motorcycle.bmp": picture(packages["python3-skimage"].path("data/motorcycle_left.png"), "BMP"),
            "safari.wav": wav(packages["sonic-pi-samples"].path("loop_safari.flac")),
            "speech.wav": packages["alsa-utils"].read("sounds/alsa/*.wav"),
        },
        "packed": {
            "gz.tar": tar(packages["manpages-es"].members("man/es/man*/*.gz")),
            "jpeg.tar": tar(packages["python3-sklearn"].members("*.jpg")),
            "office.tar": tar(packages["r-cran-officer"].members("*.docx", "*.pptx", "*.xlsx")),
            "pdf.tar": tar(packages["asymptote-doc"].members("*.pdf")),
            "png.tar": tar(packages["asymptote-doc"].members("*.png")),
            "zip.tar": tar(packages["libxerces2-java"].members("*.jar")),
        },
    }
