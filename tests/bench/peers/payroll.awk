# The payroll job in awk, in whole cents so that it is exact. The salary is the last field and the other three are
# written as they came, so a quoted comma in a name does no harm.
BEGIN { FS = "," }
NR == 1 { print $0 ",tax,bonus,net"; next }
{
    base = int($NF * 100 + 0.5)
    # A double has no room for a fraction from 2^52 up, so adding that and taking it away rounds half to even.
    tax = base * 27 / 100 + 4503599627370496 - 4503599627370496
    bonus = base * 15 / 100 + 4503599627370496 - 4503599627370496
    net = base + bonus - tax
    t = int(tax / 100); b = int(bonus / 100); n = int(net / 100)
    printf "%s,%d.%02d,%d.%02d,%d.%02d\n", $0, t, tax - t * 100, b, bonus - b * 100, n, net - n * 100
}
