<job id="statements" xmlns="https://jakarta.ee/xml/ns/jakartaee" version="2.0">
  <parameters>
    <parameter name="db" default="sqlite:billing.db"/>
  </parameters>
  <step id="print">
    <listeners>
      <listener ref="checkTotal"/>
    </listeners>
    <chunk item-count="100">
      <reader ref="sqlReader">
        <properties>
          <property name="url" value="#{jobParameters['db']}"/>
          <property name="query">
            SELECT i.customer, c.name, i.number, i.issued, i.cents
            FROM invoices i JOIN customers c ON c.id = i.customer
          </property>
          <!-- Rows come in the order of the key, so it begins with what they are grouped by. -->
          <property name="key" value="customer, number"/>
          <property name="group-by" value="customer"/>
          <property name="sum" value="cents"/>
        </properties>
      </reader>
      <processor ref="toStatement"/>
      <writer ref="lineWriter">
        <properties>
          <property name="file" value="statements.txt"/>
          <property name="multi-line" value="true"/>
          <property name="trailer" value="{count} statements"/>
        </properties>
      </writer>
    </chunk>
  </step>
</job>
