<?xml version="1.0" encoding="UTF-8"?>
<job id="accounts" xmlns="https://jakarta.ee/xml/ns/jakartaee" version="2.0">
  <parameters>
    <parameter name="input" type="file" required="true"/>
  </parameters>

  <step id="check">
    <listeners>
      <listener ref="rejectListener">
        <properties><property name="file" value="rejects.jsonl"/></properties>
      </listener>
    </listeners>

    <chunk skip-limit="10">
      <reader ref="csvReader">
        <properties><property name="file" value="#{jobParameters['input']}"/></properties>
      </reader>

      <!-- iban.so, beside this file -->
      <processor ref="iban">
        <properties><property name="column" value="account"/></properties>
      </processor>

      <writer ref="csvWriter">
        <properties><property name="file" value="checked.csv"/></properties>
      </writer>
      <skippable-exception-classes><include class="iban.invalid"/></skippable-exception-classes>
    </chunk>
  </step>
</job>
