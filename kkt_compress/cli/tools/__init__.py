"""`kktgrep`, `kktless` and `kktdiff`: the system's programs, fed by `kktcat -f`. No shell is involved."""
