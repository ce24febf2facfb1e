<?xml version="1.0" encoding="UTF-8"?>
<job id="db-export" xmlns="https://jakarta.ee/xml/ns/jakartaee" version="2.0">
  <parameters>
    <parameter name="db" required="true" description="postgresql://USER@HOST/DATABASE"/>
    <parameter name="since" type="date" required="true" description="The first day to export."/>
  </parameters>

  <step id="orders" next="totals">
    <chunk item-count="1000">
      <reader ref="sqlReader">
        <properties>
          <property name="url" value="#{jobParameters['db']}"/>
          <property name="query">
            SELECT region, number, placed, amount, note FROM shop.orders WHERE placed >= :since
          </property>
          <property name="param.since" value="#{jobParameters['since']}"/>
          <!-- The file is in this order, a restart goes on after the last key, and the partitions are ranges of it. -->
          <property name="key" value="region, number"/>
        </properties>
      </reader>
      <writer ref="csvWriter">
        <properties><property name="file" value="orders-#{jobParameters['since']}.csv.gz"/></properties>
      </writer>
    </chunk>
    <!-- Each partition reads and compresses its own range, and the parts are joined into one file. -->
    <partition><mapper ref="autoMapper"/></partition>
  </step>

  <step id="totals">
    <chunk item-count="1000">
      <reader ref="sqlReader">
        <properties>
          <property name="url" value="#{jobParameters['db']}"/>
          <!-- NULL stands where the procedure gives its cursor back. -->
          <property name="query" value="CALL shop.totals_by_region(:since, NULL)"/>
          <property name="param.since" value="#{jobParameters['since']}"/>
        </properties>
      </reader>
      <writer ref="csvWriter">
        <properties><property name="file" value="totals-#{jobParameters['since']}.csv"/></properties>
      </writer>
    </chunk>
  </step>
</job>
