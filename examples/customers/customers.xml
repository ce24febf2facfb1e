<?xml version="1.0" encoding="UTF-8"?>
<!-- Each ref is a Lua file in this folder. -->
<job id="customers" xmlns="https://jakarta.ee/xml/ns/jakartaee" version="2.0">
  <parameters>
    <parameter name="day" type="date" required="true" description="The day of the export, as in 2030-03-31."/>
    <parameter name="input" type="file" default="customers.txt"/>
    <parameter name="retention.days" type="int" default="30" identifying="false"/>
    <parameter name="pause" type="decimal" default="0" identifying="false" description="Seconds between removals."/>
  </parameters>

  <step id="export" next="cleanup">
    <listeners>
      <listener ref="stepListener"/>
      <listener ref="chunkListener"/>
      <listener ref="readListener"/>
      <listener ref="processListener"/>
      <listener ref="writeListener"/>
    </listeners>

    <chunk item-count="3" skip-limit="5">
      <reader ref="customerReader">
        <properties>
          <property name="file" value="#{jobParameters['input']}"/>
          <property name="chunk.start" value="#{partitionPlan['chunk.start']}"/>
          <property name="chunk.end" value="#{partitionPlan['chunk.end']}"/>
        </properties>
      </reader>
      <processor ref="customerProcessor"/>
      <writer ref="customerWriter">
        <properties><property name="day" value="#{jobParameters['day']}"/></properties>
      </writer>
      <skippable-exception-classes><include class="customers.invalid"/></skippable-exception-classes>
    </chunk>

    <partition>
      <mapper ref="customerMapper">
        <properties>
          <property name="file" value="#{jobParameters['input']}"/>
          <property name="partitions" value="3"/>
        </properties>
      </mapper>
    </partition>
  </step>

  <step id="cleanup">
    <batchlet ref="cleanup">
      <properties>
        <property name="day" value="#{jobParameters['day']}"/>
        <property name="retention.days" value="#{jobParameters['retention.days']}"/>
        <property name="pause" value="#{jobParameters['pause']}"/>
      </properties>
    </batchlet>
  </step>
</job>
