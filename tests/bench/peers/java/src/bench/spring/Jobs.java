package bench.spring;

import bench.Employee;
import bench.Payslip;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.concurrent.Executors;
import javax.sql.DataSource;
import org.springframework.batch.core.job.Job;
import org.springframework.batch.core.job.builder.JobBuilder;
import org.springframework.batch.core.job.builder.SimpleJobBuilder;
import org.springframework.batch.core.partition.support.SimplePartitioner;
import org.springframework.batch.core.repository.JobRepository;
import org.springframework.batch.core.step.Step;
import org.springframework.batch.core.step.builder.StepBuilder;
import org.springframework.batch.infrastructure.item.ItemWriter;
import org.springframework.batch.infrastructure.item.database.JdbcBatchItemWriter;
import org.springframework.batch.infrastructure.item.file.FlatFileItemReader;
import org.springframework.batch.infrastructure.item.file.FlatFileItemWriter;
import org.springframework.batch.infrastructure.repeat.RepeatStatus;
import org.springframework.core.io.FileSystemResource;
import org.springframework.core.task.support.TaskExecutorAdapter;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.transaction.PlatformTransactionManager;

/** The benchmark's jobs. {@code transactions} are those of the repository's database. */
record Jobs(JobRepository repository, DataSourceTransactionManager transactions) {

    Job payrollToFile(String input, int itemCount, String output) {
        var writer = new FlatFileItemWriter<Payslip>(new FileSystemResource(output), Payslip::toLine);
        writer.setHeaderCallback(out -> out.write(Payslip.HEADER));
        writer.setLineSeparator("\n");
        writer.setTransactional(false); // Saves a copy of each chunk; a restart still truncates to the checkpoint.
        return payroll(input, itemCount, writer, transactions);
    }

    Job payrollToTable(String input, int itemCount, DataSource target) {
        var writer = new JdbcBatchItemWriter<Payslip>();
        writer.setDataSource(target);
        writer.setSql("INSERT INTO payroll (" + Payslip.HEADER + ") VALUES (?, ?, ?, ?, ?, ?, ?)");
        writer.setItemPreparedStatementSetter(Jobs::bind);
        writer.setAssertUpdates(false);
        writer.afterPropertiesSet();
        var commits = target == transactions.getDataSource() ? transactions : new DataSourceTransactionManager(target);
        return payroll(input, itemCount, writer, commits);
    }

    Job steps(int count) {
        SimpleJobBuilder job = new JobBuilder("steps", repository).start(emptyStep("s0"));
        for (int number = 1; number < count; number++) {
            job.next(emptyStep("s" + number));
        }
        return job.build();
    }

    Job partitions(int count, int threads) {
        Step step = new StepBuilder("all", repository)
                .partitioner("one", new SimplePartitioner())
                .step(emptyStep("one"))
                .gridSize(count)
                .taskExecutor(new TaskExecutorAdapter(Executors.newFixedThreadPool(threads)))
                .build();
        return new JobBuilder("partitions", repository).start(step).build();
    }

    private Job payroll(String input, int itemCount, ItemWriter<Payslip> writer, PlatformTransactionManager commits) {
        var reader = new FlatFileItemReader<>(new FileSystemResource(input), (line, number) -> Employee.parse(line));
        reader.setLinesToSkip(1);
        reader.setComments(new String[0]);
        Step step = new StepBuilder("pay", repository)
                .<Employee, Payslip>chunk(itemCount)
                .transactionManager(commits)
                .reader(reader)
                .processor(Payslip::of)
                .writer(writer)
                .build();
        return new JobBuilder("payroll", repository).start(step).build();
    }

    private Step emptyStep(String name) {
        return new StepBuilder(name, repository)
                .tasklet((contribution, context) -> RepeatStatus.FINISHED, transactions)
                .build();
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
