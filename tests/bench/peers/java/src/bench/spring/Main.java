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
 * csv INPUT ITEM_COUNT FILE | sqlite INPUT ITEM_COUNT JDBC_URL | postgres INPUT ITEM_COUNT JDBC_URL
 * steps COUNT | partitions COUNT THREADS
 * </pre>
 */
public final class Main {
    private static final String H2_FILE = "jdbc:h2:./repository;QUERY_CACHE_SIZE=64";

    public static void main(String[] args) throws Exception {
        Logger.getLogger("").setLevel(Level.WARNING);
        String kind = args[0];
        boolean inPostgres = kind.equals("postgres");
        DataSource store = kind.equals("partitions") ? pool(H2_FILE) : connect(inPostgres ? args[3] : H2_FILE);
        var transactions = new DataSourceTransactionManager(store);
        JobRepository repository = createRepository(store, transactions, inPostgres ? "postgresql" : "h2");

        var jobs = new Jobs(repository, transactions);
        Job job = switch (kind) {
            case "csv" -> jobs.payrollToFile(args[1], Integer.parseInt(args[2]), args[3]);
            case "sqlite" -> jobs.payrollToTable(args[1], Integer.parseInt(args[2]), connect(args[3]));
            case "postgres" -> jobs.payrollToTable(args[1], Integer.parseInt(args[2]), store);
            case "steps" -> jobs.steps(Integer.parseInt(args[1]));
            case "partitions" -> jobs.partitions(Integer.parseInt(args[1]), Integer.parseInt(args[2]));
            default -> throw new IllegalArgumentException("unknown job: " + kind);
        };

        var operator = new TaskExecutorJobOperator();
        operator.setJobRepository(repository);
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
