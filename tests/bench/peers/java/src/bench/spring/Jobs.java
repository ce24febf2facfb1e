package bench.spring;

import bench.Employee;
import bench.Payslip;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Executors;
import org.springframework.batch.core.job.Job;
import org.springframework.batch.core.job.builder.FlowBuilder;
import org.springframework.batch.core.job.builder.JobBuilder;
import org.springframework.batch.core.job.builder.SimpleJobBuilder;
import org.springframework.batch.core.job.flow.Flow;
import org.springframework.batch.core.partition.support.SimplePartitioner;
import org.springframework.batch.core.repository.JobRepository;
import org.springframework.batch.core.step.Step;
import org.springframework.batch.core.step.builder.StepBuilder;
import org.springframework.batch.infrastructure.item.ItemReader;
import org.springframework.batch.infrastructure.item.ItemWriter;
import org.springframework.batch.infrastructure.repeat.RepeatStatus;
import org.springframework.core.task.support.TaskExecutorAdapter;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.transaction.PlatformTransactionManager;

/** The benchmark's jobs. {@code transactions} are those of the repository's database. */
record Jobs(JobRepository repository, DataSourceTransactionManager transactions) {

    Job payroll(ItemReader<Employee> reader, ItemWriter<Payslip> writer, int itemCount, PlatformTransactionManager commits) {
        return new JobBuilder("payroll", repository).start(pay("pay", reader, writer, itemCount, commits)).build();
    }

    /** A step for each part of the file, all at once, into the repository's own database. */
    Job payrollInParts(String input, int itemCount, int parts) throws IOException {
        List<Flow> flows = new ArrayList<>();
        for (int part = 0; part < parts; part++) {
            var writer = Writers.table(transactions.getDataSource());
            Step step = pay("pay" + part, Readers.csvPart(input, part, parts), writer, itemCount, transactions);
            flows.add(new FlowBuilder<Flow>("part" + part).start(step).build());
        }
        Flow all = new FlowBuilder<Flow>("all").split(threads(parts)).add(flows.toArray(Flow[]::new)).build();
        return new JobBuilder("payroll", repository).start(all).end().build();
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
                .taskExecutor(threads(threads))
                .build();
        return new JobBuilder("partitions", repository).start(step).build();
    }

    private Step pay(
            String name,
            ItemReader<Employee> reader,
            ItemWriter<Payslip> writer,
            int itemCount,
            PlatformTransactionManager commits) {
        return new StepBuilder(name, repository)
                .<Employee, Payslip>chunk(itemCount)
                .transactionManager(commits)
                .reader(reader)
                .processor(Payslip::of)
                .writer(writer)
                .build();
    }

    private Step emptyStep(String name) {
        return new StepBuilder(name, repository)
                .tasklet((contribution, context) -> RepeatStatus.FINISHED, transactions)
                .build();
    }

    private static TaskExecutorAdapter threads(int count) {
        return new TaskExecutorAdapter(Executors.newFixedThreadPool(count));
    }
}
