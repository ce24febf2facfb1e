<job id="ratings" xmlns="https://jakarta.ee/xml/ns/jakartaee" version="2.0">
  <parameters>
    <parameter name="service" required="true" identifying="false" description="As in http://127.0.0.1:8000"/>
  </parameters>
  <step id="rate">
    <listeners>
      <listener ref="rejectListener">
        <properties><property name="file" value="unrated.jsonl"/></properties>
      </listener>
    </listeners>
    <!-- Calls are slow, so a small chunk loses little work when the step fails. -->
    <chunk item-count="10">
      <reader ref="csvReader">
        <properties>
          <property name="file" value="customers.csv"/>
          <property name="columns" value="id:int, name"/>
        </properties>
      </reader>
      <processor ref="askForRating">
        <properties><property name="service" value="#{jobParameters['service']}"/></properties>
      </processor>
      <writer ref="csvWriter">
        <properties><property name="file" value="rated.csv"/></properties>
      </writer>
      <skippable-exception-classes><include class="rating.unknown"/></skippable-exception-classes>
    </chunk>
  </step>
</job>
