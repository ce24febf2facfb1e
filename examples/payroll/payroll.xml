<?xml version="1.0" encoding="UTF-8"?>
<job id="payroll" xmlns="https://jakarta.ee/xml/ns/jakartaee" version="2.0">
  <parameters>
    <!-- A file identifies a run by its real path, so march.csv, ./march.csv and a link to it are paid once. -->
    <parameter name="input" type="file" required="true" description="A CSV file with the columns id and base."/>
    <parameter name="db" default="sqlite:payroll.db" description="sqlite:PATH or postgresql://USER@HOST/DATABASE"/>
  </parameters>

  <step id="pay">
    <!-- Each 1,000 rows are committed together with the place in the file that they reach. -->
    <chunk item-count="1000">
      <reader ref="csvReader">
        <properties>
          <property name="file" value="#{jobParameters['input']}"/>
          <property name="columns" value="id:int, base:decimal"/>
        </properties>
      </reader>

      <!-- netPay.lua, beside this file -->
      <processor ref="netPay">
        <properties>
          <property name="tax-rate" value="0.27"/>
          <property name="bonus-rate" value="0.15"/>
        </properties>
      </processor>

      <writer ref="sqlWriter">
        <properties>
          <property name="url" value="#{jobParameters['db']}"/>
          <property name="table" value="payroll"/>
          <property name="create" value="true"/>
        </properties>
      </writer>
    </chunk>

    <!-- Splits a big file over the free cores or workers. Without this line, only the time would change. -->
    <partition><mapper ref="autoMapper"/></partition>
  </step>
</job>
