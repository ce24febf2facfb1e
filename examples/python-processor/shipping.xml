<?xml version="1.0" encoding="UTF-8"?>
<job id="shipping" xmlns="https://jakarta.ee/xml/ns/jakartaee" version="2.0">
  <parameters>
    <parameter name="input" type="file" default="orders.csv" description="A CSV file of orders."/>
  </parameters>

  <properties>
    <!-- The program travels with the job, so a worker needs only Python. -->
    <property name="batch.files" value="shipping.py"/>
  </properties>

  <step id="price">
    <listeners>
      <listener ref="rejectListener">
        <properties><property name="file" value="rejects.jsonl"/></properties>
      </listener>
    </listeners>
    <chunk item-count="1000" skip-limit="100">
      <reader ref="csvReader">
        <properties>
          <property name="file" value="#{jobParameters['input']}"/>
          <property name="columns" value="id:int, country, weight:decimal, value:decimal"/>
        </properties>
      </reader>
      <processor ref="commandProcessor">
        <properties>
          <property name="command">python3 "$BATCH_JOB_DIR/shipping.py"</property>
        </properties>
      </processor>
      <writer ref="csvWriter">
        <properties><property name="file" value="priced.csv"/></properties>
      </writer>
      <skippable-exception-classes><include class="shipping.no-tariff"/></skippable-exception-classes>
    </chunk>

    <!-- Each partition has a Python process of its own. -->
    <partition><mapper ref="autoMapper"/></partition>
  </step>
</job>
