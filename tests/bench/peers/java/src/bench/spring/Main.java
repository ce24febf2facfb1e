package bench.spring;

import com.zaxxer.hikari.HikariDataSource;
import java.util.logging.Level;
import java.util.logging.Logger;
import javax.sql.DataSource;
import org.springframework.batch.core.BatchStatus;
import org.springframework.batch.core.configuration.support.MapJobRegistry;
import org.springframework.batch.core.job.Job;
import org.springframework.batch.core.job.JobExecution;
import org.springframework.batch.core.job.parameters.JobParameters;
import org.springframework.batch.core.launch.support.TaskExecutorJobOperator;
import org.springframework.batch.core.repository.JobRepository;
import org.springframework.batch.core.repository.support.JdbcJobRepositoryFactoryBean;
import org.springframework.core.io.ClassPathResource;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.jdbc.datasource.SingleConnectionDataSource;
import org.springframework.jdbc.datasource.init.ResourceDatabasePopulator;

/**
 * Runs one job in the current folder, and prints how many step executions completed. It is wired by hand, since an
 * application context would only add to the start-up time.
 *
 * <pre>
 * TARGET ITEM_COUNT THREADS OUTPUT SOURCE INPUT
 * steps COUNT | partitions COUNT THREADS
 * </pre>
 */
public final class Main {
    private static final String H2_FILE = "jdbc:h2:./repository;QUERY_CACHE_SIZE=64";

    public static void main(String[] args) throws Exception {
        Logger.getLogger("").setLevel(Level.WARNING);
        String kind = args[0];
        boolean inPostgres = kind.equals("postgres");
        int threads = kind.equals("steps") ? 1 : Integer.parseInt(args[2]);
        String url = inPostgres ? args[3] : H2_FILE;
        DataSource store = threads > 1 ? pool(url) : connect(url);
        var transactions = new DataSourceTransactionManager(store);
        var jobs = new Jobs(createRepository(store, transactions, inPostgres ? "postgresql" : "h2"), transactions);

        int count = Integer.parseInt(args[1]);
        Job job = switch (kind) {
            case "steps" -> jobs.steps(count);
            case "partitions" -> jobs.partitions(count, threads);
            case "postgres" -> threads > 1
                    ? jobs.payrollInParts(args[5], count, threads)
                    : jobs.payroll(Readers.of(args[4], args[5]), Writers.table(store), count, transactions);
            case "sqlite" -> {
                DataSource target = connect(args[3]);
                var commits = new DataSourceTransactionManager(target);
                yield jobs.payroll(Readers.of(args[4], args[5]), Writers.table(target), count, commits);
            }
            default -> jobs.payroll(Readers.of(args[4], args[5]), Writers.file(kind, args[3]), count, transactions);
        };

        var operator = new TaskExecutorJobOperator();
        operator.setJobRepository(jobs.repository());
        operator.setJobRegistry(new MapJobRegistry());
        operator.afterPropertiesSet();
        JobExecution execution = operator.start(job, new JobParameters());
        System.out.println(
                execution.getStepExecutions().stream().filter(s -> s.getStatus() == BatchStatus.COMPLETED).count());
        System.exit(execution.getStatus() == BatchStatus.COMPLETED ? 0 : 1);
    }

    private static DataSource connect(String url) {
        return new SingleConnectionDataSource(url, true);
    }

    private static DataSource pool(String url) {
        var pool = new HikariDataSource();
        pool.setJdbcUrl(url);
        pool.setMaximumPoolSize(4);
        return pool;
    }

    private static JobRepository createRepository(
            DataSource store, DataSourceTransactionManager transactions, String dialect) throws Exception {
        var schema = new ClassPathResource("org/springframework/batch/core/schema-" + dialect + ".sql");
        new ResourceDatabasePopulator(schema).execute(store);
        var factory = new JdbcJobRepositoryFactoryBean();
        factory.setDataSource(store);
        factory.setTransactionManager(transactions);
        factory.afterPropertiesSet();
        return factory.getObject();
    }
}
