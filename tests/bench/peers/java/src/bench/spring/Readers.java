package bench.spring;

import bench.Employee;
import java.io.IOException;
import java.io.InputStream;
import java.io.RandomAccessFile;
import java.math.BigDecimal;
import java.nio.channels.Channels;
import java.util.Map;
import javax.xml.stream.XMLEventReader;
import javax.xml.stream.XMLStreamException;
import javax.xml.transform.Source;
import org.springframework.batch.infrastructure.item.ItemStreamReader;
import org.springframework.batch.infrastructure.item.database.JdbcCursorItemReader;
import org.springframework.batch.infrastructure.item.database.JdbcPagingItemReader;
import org.springframework.batch.infrastructure.item.database.Order;
import org.springframework.batch.infrastructure.item.database.support.PostgresPagingQueryProvider;
import org.springframework.batch.infrastructure.item.file.FlatFileItemReader;
import org.springframework.batch.infrastructure.item.file.transform.FieldSet;
import org.springframework.batch.infrastructure.item.file.transform.FixedLengthTokenizer;
import org.springframework.batch.infrastructure.item.file.transform.Range;
import org.springframework.batch.infrastructure.item.json.JacksonJsonObjectReader;
import org.springframework.batch.infrastructure.item.json.JsonItemReader;
import org.springframework.batch.infrastructure.item.xml.StaxEventItemReader;
import org.springframework.core.io.FileSystemResource;
import org.springframework.core.io.InputStreamResource;
import org.springframework.core.io.Resource;
import org.springframework.jdbc.core.RowMapper;
import org.springframework.jdbc.datasource.SingleConnectionDataSource;
import org.springframework.oxm.Unmarshaller;
import org.springframework.util.xml.StaxUtils;

/** Spring Batch's own readers, each with a hand-written mapping where it takes one. */
final class Readers {
    private static final int FETCH_SIZE = 10_000;

    static ItemStreamReader<Employee> of(String source, String place) throws Exception {
        return switch (source) {
            case "csv" -> csv(new FileSystemResource(place), 1);
            case "fixed" -> fixed(place);
            case "json" -> json(place);
            case "xml" -> xml(place);
            default -> table(place.split(" ")[0], place.split(" ")[1], source.endsWith("paging"));
        };
    }

    /** The lines that begin in one of {@code parts} equal byte ranges of the file, less its header. */
    static ItemStreamReader<Employee> csvPart(String path, int part, int parts) throws IOException {
        var file = new RandomAccessFile(path, "r");
        long end = part + 1 == parts ? file.length() : nextLine(file, file.length() * (part + 1) / parts);
        long start = nextLine(file, file.length() * part / parts);
        InputStream rest = Channels.newInputStream(file.getChannel());
        return csv(new InputStreamResource(new InputStream() {
            private long left = end - start;

            @Override
            public int read() throws IOException {
                return left-- > 0 ? rest.read() : -1;
            }

            @Override
            public int read(byte[] room, int offset, int size) throws IOException {
                int got = left > 0 ? rest.read(room, offset, (int) Math.min(size, left)) : -1;
                left -= Math.max(got, 0);
                return got;
            }
        }), 0);
    }

    private static long nextLine(RandomAccessFile file, long offset) throws IOException {
        file.seek(offset);
        file.readLine();
        return file.getFilePointer();
    }

    private static ItemStreamReader<Employee> csv(Resource input, int headerLines) {
        var reader = new FlatFileItemReader<>(input, (line, number) -> Employee.parse(line));
        reader.setLinesToSkip(headerLines);
        reader.setComments(new String[0]);
        return reader;
    }

    private static ItemStreamReader<Employee> fixed(String path) {
        var tokenizer = new FixedLengthTokenizer();
        tokenizer.setColumns(new Range(1, 10), new Range(11, 40), new Range(41, 43), new Range(44, 55));
        var reader = new FlatFileItemReader<>(new FileSystemResource(path), (line, number) -> {
            FieldSet fields = tokenizer.tokenize(line);
            return new Employee(
                    Long.parseLong(fields.readString(0)),
                    fields.readString(1),
                    fields.readString(2),
                    new BigDecimal(fields.readString(3)));
        });
        reader.setComments(new String[0]);
        return reader;
    }

    private static ItemStreamReader<Employee> json(String path) {
        return new JsonItemReader<>(new FileSystemResource(path), new JacksonJsonObjectReader<>(Employee.class));
    }

    private static ItemStreamReader<Employee> xml(String path) {
        var reader = new StaxEventItemReader<Employee>(new Unmarshaller() {
            @Override
            public boolean supports(Class<?> type) {
                return true;
            }

            @Override
            public Object unmarshal(Source source) throws IOException {
                XMLEventReader events = StaxUtils.getXMLEventReader(source);
                var texts = new String[4];
                try {
                    for (int starts = 0; starts <= texts.length; ) {
                        if (events.nextEvent().isStartElement() && starts++ > 0) {
                            texts[starts - 2] = textOf(events);
                        }
                    }
                } catch (XMLStreamException failure) {
                    throw new IOException(failure);
                }
                return new Employee(Long.parseLong(texts[0]), texts[1], texts[2], new BigDecimal(texts[3]));
            }
        });
        reader.setResource(new FileSystemResource(path));
        reader.setFragmentRootElementName("row");
        return reader;
    }

    private static String textOf(XMLEventReader events) throws XMLStreamException {
        String text = events.nextEvent().asCharacters().getData();
        while (events.peek().isCharacters()) {
            text += events.nextEvent().asCharacters().getData();
        }
        return text;
    }

    private static ItemStreamReader<Employee> table(String url, String table, boolean paging) throws Exception {
        var source = new SingleConnectionDataSource(url, true);
        RowMapper<Employee> mapper =
                (row, number) -> new Employee(row.getLong(1), row.getString(2), row.getString(3), row.getBigDecimal(4));
        if (!paging) {
            String query = "SELECT id, name, dept, base FROM " + table + " ORDER BY id";
            var reader = new JdbcCursorItemReader<>(source, query, mapper);
            reader.setFetchSize(FETCH_SIZE);
            reader.setConnectionAutoCommit(false); // Else PostgreSQL's driver loads the whole result.
            reader.setVerifyCursorPosition(false);
            return reader;
        }
        var queries = new PostgresPagingQueryProvider(); // SQLite takes the same LIMIT.
        queries.setSelectClause("id, name, dept, base");
        queries.setFromClause(table);
        queries.setSortKeys(Map.of("id", Order.ASCENDING));
        var reader = new JdbcPagingItemReader<Employee>(source, queries);
        reader.setRowMapper(mapper);
        reader.setPageSize(FETCH_SIZE);
        reader.afterPropertiesSet();
        return reader;
    }
}
