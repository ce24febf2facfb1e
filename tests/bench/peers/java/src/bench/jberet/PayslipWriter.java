package bench.jberet;

import bench.Payslip;
import jakarta.batch.api.BatchProperty;
import jakarta.batch.api.chunk.ItemWriter;
import jakarta.inject.Inject;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.io.Serializable;
import java.nio.charset.StandardCharsets;
import java.util.List;

/** Writes each chunk with one system call. Its checkpoint is the file's length. */
public class PayslipWriter implements ItemWriter {
    @Inject
    @BatchProperty
    String file;

    private final StringBuilder text = new StringBuilder();
    private RandomAccessFile output;
    private long length;

    @Override
    public void open(Serializable checkpoint) throws IOException {
        length = checkpoint == null ? 0 : (Long) checkpoint;
        output = new RandomAccessFile(file, "rw");
        output.setLength(length);
        output.seek(length);
        if (length == 0) {
            write(Payslip.HEADER + "\n");
        }
    }

    @Override
    public void writeItems(List<Object> slips) throws IOException {
        text.setLength(0);
        for (Object slip : slips) {
            text.append(((Payslip) slip).toLine()).append('\n');
        }
        write(text.toString());
    }

    @Override
    public Serializable checkpointInfo() {
        return length;
    }

    @Override
    public void close() throws IOException {
        output.close();
    }

    private void write(String lines) throws IOException {
        byte[] bytes = lines.getBytes(StandardCharsets.UTF_8);
        output.write(bytes);
        length += bytes.length;
    }
}
