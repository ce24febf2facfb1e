<job id="payroll" xmlns="https://jakarta.ee/xml/ns/jakartaee" version="2.0">
  <step id="pay">
    <chunk item-count="#{jobParameters['itemCount']}">
      <reader ref="bench.jberet.EmployeeReader">
        <properties><property name="file" value="#{jobParameters['input']}"/></properties>
      </reader>
      <processor ref="bench.jberet.PayProcessor"/>
      <writer ref="bench.jberet.PayslipWriter">
        <properties><property name="file" value="#{jobParameters['output']}"/></properties>
      </writer>
    </chunk>
  </step>
</job>
