<?xml version="1.0" encoding="UTF-8"?>
<job id="month-end" xmlns="https://jakarta.ee/xml/ns/jakartaee" version="2.0">
  <parameters>
    <!-- The month alone names the run, so a month is closed once, whatever the other parameters are. -->
    <parameter name="month" required="true" pattern="\d{4}-(0[1-9]|1[0-2])" description="As in 2024-03."/>
    <parameter name="ledger" type="file" required="true" identifying="false"/>
    <parameter name="bank" type="file" required="true" identifying="false"/>
    <parameter name="tolerance" type="decimal" default="0" identifying="false"/>
    <parameter name="reason" identifying="false" description="Why a difference is written off."/>
    <validator ref="monthIsOver"/>
  </parameters>

  <!-- The two flows run side by side. The decision comes when both have ended. -->
  <split id="totals" next="reconcile">
    <flow id="ledger">
      <step id="total-ledger">
        <chunk>
          <reader ref="csvReader">
            <properties>
              <property name="file" value="#{jobParameters['ledger']}"/>
              <property name="columns" value="booked:date, text, amount:decimal"/>
            </properties>
          </reader>
          <processor ref="addUpMonth"/>
          <writer ref="csvWriter">
            <properties><property name="file" value="#{jobParameters['month']}-ledger.csv"/></properties>
          </writer>
        </chunk>
      </step>
    </flow>

    <flow id="bank">
      <step id="total-bank">
        <chunk>
          <reader ref="csvReader">
            <properties>
              <property name="file" value="#{jobParameters['bank']}"/>
              <property name="columns" value="booked:date(%d.%m.%Y), text, amount:decimal"/>
              <property name="decimal-separator" value=","/>
            </properties>
          </reader>
          <processor ref="addUpMonth"/>
          <writer ref="csvWriter">
            <properties><property name="file" value="#{jobParameters['month']}-bank.csv"/></properties>
          </writer>
        </chunk>
      </step>
    </flow>
  </split>

  <decision id="reconcile" ref="reconcile">
    <next on="BALANCED" to="close"/>
    <stop on="OFF BY *" restart="write-off"/>
  </decision>

  <!-- Reached only by a restart, once somebody has looked at the difference. -->
  <step id="write-off" next="close" allow-start-if-complete="true">
    <batchlet ref="writeOff"/>
    <stop on="UNEXPLAINED" exit-status="NEEDS A REASON" restart="write-off"/>
  </step>

  <step id="close">
    <batchlet>
      <script>
        function process()
          print(("closed %s at %s"):format(job.parameters.month, job.persistent.total))
        end
      </script>
    </batchlet>
  </step>
</job>
