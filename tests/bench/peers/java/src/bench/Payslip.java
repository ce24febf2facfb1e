package bench;

import java.math.BigDecimal;
import java.math.RoundingMode;

/** One row of the output. */
public record Payslip(Employee employee, BigDecimal tax, BigDecimal bonus, BigDecimal net) {
    public static final String HEADER = "id,name,dept,base,tax,bonus,net";

    private static final BigDecimal TAX_RATE = new BigDecimal("0.27");
    private static final BigDecimal BONUS_RATE = new BigDecimal("0.15");

    public static Payslip of(Employee employee) {
        BigDecimal base = employee.base();
        BigDecimal tax = base.multiply(TAX_RATE).setScale(2, RoundingMode.HALF_EVEN);
        BigDecimal bonus = base.multiply(BONUS_RATE).setScale(2, RoundingMode.HALF_EVEN);
        return new Payslip(employee, tax, bonus, base.add(bonus).subtract(tax));
    }

    /** The row as CSV, without a line end. */
    public String toLine() {
        return employee.id() + "," + quoted(employee.name()) + "," + employee.dept() + "," + employee.base()
                + "," + tax + "," + bonus + "," + net;
    }

    private static String quoted(String text) {
        return text.indexOf(',') < 0 && text.indexOf('"') < 0 ? text : '"' + text.replace("\"", "\"\"") + '"';
    }
}
