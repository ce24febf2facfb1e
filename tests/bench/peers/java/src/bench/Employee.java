package bench;

import java.math.BigDecimal;

/** One row of the input. */
public record Employee(long id, String name, String dept, BigDecimal base) {

    /** Parses {@code id,name,dept,base}, where the name may be quoted. */
    public static Employee parse(String line) {
        int idEnd = line.indexOf(',');
        int nameEnd;
        String name;
        if (line.charAt(idEnd + 1) == '"') {
            int quote = line.indexOf('"', idEnd + 2);
            while (line.charAt(quote + 1) == '"') {
                quote = line.indexOf('"', quote + 2);
            }
            name = line.substring(idEnd + 2, quote).replace("\"\"", "\"");
            nameEnd = quote + 1;
        } else {
            nameEnd = line.indexOf(',', idEnd + 1);
            name = line.substring(idEnd + 1, nameEnd);
        }
        int deptEnd = line.indexOf(',', nameEnd + 1);
        return new Employee(
                Long.parseLong(line, 0, idEnd, 10),
                name,
                line.substring(nameEnd + 1, deptEnd),
                new BigDecimal(line.substring(deptEnd + 1)));
    }
}
