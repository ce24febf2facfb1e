package bench.jberet;

import bench.Employee;
import bench.Payslip;
import jakarta.batch.api.chunk.ItemProcessor;

/** Works out one employee's pay. */
public class PayProcessor implements ItemProcessor {
    @Override
    public Object processItem(Object employee) {
        return Payslip.of((Employee) employee);
    }
}
