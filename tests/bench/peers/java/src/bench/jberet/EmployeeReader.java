package bench.jberet;

import bench.Employee;
import jakarta.batch.api.BatchProperty;
import jakarta.batch.api.chunk.ItemReader;
import jakarta.inject.Inject;
import java.io.BufferedReader;
import java.io.FileReader;
import java.io.IOException;
import java.io.Serializable;
import java.nio.charset.StandardCharsets;

/** Reads the input. Its checkpoint is the number of lines read, the header included. */
public class EmployeeReader implements ItemReader {
    @Inject
    @BatchProperty
    String file;

    private BufferedReader lines;
    private long linesRead;

    @Override
    public void open(Serializable checkpoint) throws IOException {
        lines = new BufferedReader(new FileReader(file, StandardCharsets.UTF_8), 1 << 16);
        for (long done = checkpoint == null ? 1 : (Long) checkpoint; linesRead < done; linesRead++) {
            lines.readLine();
        }
    }

    @Override
    public Object readItem() throws IOException {
        String line = lines.readLine();
        if (line == null) {
            return null;
        }
        linesRead++;
        return Employee.parse(line);
    }

    @Override
    public Serializable checkpointInfo() {
        return linesRead;
    }

    @Override
    public void close() throws IOException {
        lines.close();
    }
}
