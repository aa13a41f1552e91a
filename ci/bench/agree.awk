# Reads `rounds` lines of our Mbit/s and ib_write_bw's Gbit/s. They agree if their means differ by
# no more than the wider of their two ranges.
function note(who, mbit) {
    sum[who] += mbit
    if (NR == 1 || mbit < least[who]) least[who] = mbit
    if (mbit > most[who]) most[who] = mbit
}
{ note("gdrcheck", $1); note("ib_write_bw", $2 * 1000) }
END {
    for (who in sum) {
        printf "%-12s mean %.0f Mbit/s, from %.0f to %.0f\n", who, sum[who] / NR, least[who], most[who]
        if (most[who] - least[who] > spread) spread = most[who] - least[who]
    }
    gap = (sum["gdrcheck"] - sum["ib_write_bw"]) / NR
    agree = NR == rounds && gap <= spread && -gap <= spread
    printf "ratio %.2f: they %s\n", sum["gdrcheck"] / sum["ib_write_bw"], agree ? "agree" : "DISAGREE"
    exit !agree
}
