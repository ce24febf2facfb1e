package bench.spring;

import bench.Employee;
import bench.Payslip;
import java.io.IOException;
import java.math.BigDecimal;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import javax.sql.DataSource;
import javax.xml.stream.XMLEventFactory;
import javax.xml.stream.XMLEventWriter;
import javax.xml.stream.XMLStreamException;
import javax.xml.transform.Result;
import org.springframework.batch.infrastructure.item.ItemWriter;
import org.springframework.batch.infrastructure.item.database.JdbcBatchItemWriter;
import org.springframework.batch.infrastructure.item.file.FlatFileItemWriter;
import org.springframework.batch.infrastructure.item.file.transform.FormatterLineAggregator;
import org.springframework.batch.infrastructure.item.file.transform.LineAggregator;
import org.springframework.batch.infrastructure.item.json.JacksonJsonObjectMarshaller;
import org.springframework.batch.infrastructure.item.json.JsonFileItemWriter;
import org.springframework.batch.infrastructure.item.xml.StaxEventItemWriter;
import org.springframework.core.io.FileSystemResource;
import org.springframework.oxm.Marshaller;
import org.springframework.util.xml.StaxUtils;

/**
 * Spring Batch's own writers. None of those for files is transactional: that saves a copy of each chunk, and a restart
 * still truncates to the checkpoint.
 */
final class Writers {
    private static final String[] NAMES = Payslip.HEADER.split(",");

    public record Flat(
            long id, String name, String dept, BigDecimal base, BigDecimal tax, BigDecimal bonus, BigDecimal net) {}

    static ItemWriter<Payslip> file(String format, String path) {
        return switch (format) {
            case "csv" -> csv(path);
            case "fixed" -> fixed(path);
            case "json" -> json(path);
            case "xml" -> xml(path);
            default -> throw new IllegalArgumentException("unknown format: " + format);
        };
    }

    static ItemWriter<Payslip> table(DataSource target) {
        var writer = new JdbcBatchItemWriter<Payslip>();
        writer.setDataSource(target);
        writer.setSql("INSERT INTO payroll (" + Payslip.HEADER + ") VALUES (?, ?, ?, ?, ?, ?, ?)");
        writer.setItemPreparedStatementSetter(Writers::bind);
        writer.setAssertUpdates(false);
        writer.afterPropertiesSet();
        return writer;
    }

    private static FlatFileItemWriter<Payslip> lines(String path, LineAggregator<Payslip> aggregator) {
        var writer = new FlatFileItemWriter<>(new FileSystemResource(path), aggregator);
        writer.setLineSeparator("\n");
        writer.setTransactional(false);
        return writer;
    }

    private static ItemWriter<Payslip> csv(String path) {
        var writer = lines(path, Payslip::toLine);
        writer.setHeaderCallback(out -> out.write(Payslip.HEADER));
        return writer;
    }

    private static ItemWriter<Payslip> fixed(String path) {
        var aggregator = new FormatterLineAggregator<Payslip>("%10s%-30s%-3s%12s%12s%12s%12s");
        aggregator.setFieldExtractor(Writers::fields);
        return lines(path, aggregator);
    }

    private static ItemWriter<Payslip> json(String path) {
        var marshaller = new JacksonJsonObjectMarshaller<Flat>();
        var writer = new JsonFileItemWriter<Payslip>(new FileSystemResource(path), slip -> {
            Employee e = slip.employee();
            return marshaller.marshal(new Flat(e.id(), e.name(), e.dept(), e.base(), slip.tax(), slip.bonus(), slip.net()));
        });
        writer.setTransactional(false);
        return writer;
    }

    private static ItemWriter<Payslip> xml(String path) {
        var events = XMLEventFactory.newInstance();
        var writer = new StaxEventItemWriter<Payslip>(new FileSystemResource(path), new Marshaller() {
            @Override
            public boolean supports(Class<?> type) {
                return true;
            }

            @Override
            public void marshal(Object slip, Result result) throws IOException {
                XMLEventWriter out = StaxUtils.getXMLEventWriter(result);
                Object[] fields = fields((Payslip) slip);
                try {
                    out.add(events.createStartElement("", "", "row"));
                    for (int i = 0; i < fields.length; i++) {
                        out.add(events.createStartElement("", "", NAMES[i]));
                        out.add(events.createCharacters(fields[i].toString()));
                        out.add(events.createEndElement("", "", NAMES[i]));
                    }
                    out.add(events.createEndElement("", "", "row"));
                } catch (XMLStreamException failure) {
                    throw new IOException(failure);
                }
            }
        });
        writer.setRootTagName("items");
        writer.setTransactional(false);
        return writer;
    }

    private static Object[] fields(Payslip slip) {
        Employee e = slip.employee();
        return new Object[] {e.id(), e.name(), e.dept(), e.base(), slip.tax(), slip.bonus(), slip.net()};
    }

    private static void bind(Payslip slip, PreparedStatement insert) throws SQLException {
        Employee employee = slip.employee();
        insert.setLong(1, employee.id());
        insert.setString(2, employee.name());
        insert.setString(3, employee.dept());
        insert.setBigDecimal(4, employee.base());
        insert.setBigDecimal(5, slip.tax());
        insert.setBigDecimal(6, slip.bonus());
        insert.setBigDecimal(7, slip.net());
    }
}
