package bench.jberet;

import jakarta.batch.operations.JobOperator;
import jakarta.batch.runtime.BatchRuntime;
import jakarta.batch.runtime.BatchStatus;
import java.util.Properties;
import java.util.concurrent.TimeUnit;
import java.util.logging.Level;
import java.util.logging.Logger;
import org.jberet.runtime.JobExecutionImpl;

/** Runs the payroll job in the current folder: {@code INPUT ITEM_COUNT OUTPUT}. */
public final class Main {
    public static void main(String[] args) throws InterruptedException {
        Logger.getLogger("").setLevel(Level.WARNING);
        var parameters = new Properties();
        parameters.setProperty("input", args[0]);
        parameters.setProperty("itemCount", args[1]);
        parameters.setProperty("output", args[2]);
        JobOperator operator = BatchRuntime.getJobOperator();
        var execution = (JobExecutionImpl) operator.getJobExecution(operator.start("payroll", parameters));
        execution.awaitTermination(1, TimeUnit.DAYS);
        System.exit(execution.getBatchStatus() == BatchStatus.COMPLETED ? 0 : 1);
    }
}
