<?xml version="1.0" encoding="UTF-8"?>
<job id="bank-file" xmlns="https://jakarta.ee/xml/ns/jakartaee" version="2.0">
  <parameters>
    <parameter name="input" type="file" required="true" description="The bank's statement"/>
    <parameter name="output" default="statement.csv"/>
  </parameters>
  <step id="convert">
    <listeners><listener ref="checkTotal"/></listeners>
    <chunk item-count="1000">
      <reader ref="fixedReader">
        <properties>
          <property name="file" value="#{jobParameters['input']}"/>
          <property name="encoding" value="IBM273"/>
          <property name="record-length" value="50"/>
          <property name="layout.H.columns" value="kind, bank, issued:date(%Y%m%d)"/>
          <property name="layout.H.widths" value="1, 20, 8"/>
          <property name="layout.D.columns" value="kind, account, payee, booked:date(%Y%m%d), amount:packed(2)"/>
          <property name="layout.D.widths" value="1, 12, 20, 8, 6"/>
          <property name="layout.T.columns" value="kind, count:int, total:packed(2)"/>
          <property name="layout.T.widths" value="1, 6, 8"/>
          <!-- A record whose layout lacks a column adds nothing to its sum. -->
          <property name="sum" value="amount, total"/>
        </properties>
      </reader>
      <processor ref="keepBookings"/>
      <writer ref="csvWriter">
        <properties>
          <property name="file" value="#{jobParameters['output']}"/>
          <property name="columns" value="account, payee, booked, amount"/>
        </properties>
      </writer>
    </chunk>
    <partition><mapper ref="autoMapper"/></partition>
  </step>
</job>
