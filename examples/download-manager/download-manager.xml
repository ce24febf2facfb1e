<?xml version="1.0" encoding="UTF-8"?>
<job id="download-manager" xmlns="https://jakarta.ee/xml/ns/jakartaee" version="2.0">
  <parameters>
    <parameter name="urls" required="true" description="The HTTP(S) URLs to fetch, one on each line."/>
    <parameter name="archive" default="archive" description="The folder for the zip archive."/>
    <parameter name="retries" type="int" default="10" identifying="false"
               description="How many failed requests to try again, for all the URLs together."/>
    <parameter name="retry-delay" default="200ms" identifying="false"
               description="The wait before a first retry. Further waits grow."/>
  </parameters>

  <properties>
    <!-- Named for the instance, so a restart finds what is already there, and other runs keep out of it. -->
    <property name="name" value="#{jobContext['name']}-#{jobContext['instanceId']}"/>
    <property name="folder" value="downloads/#{jobProperties['name']}"/>
  </properties>

  <listeners>
    <listener ref="logListener"/>
  </listeners>

  <step id="make-folder" next="download">
    <listeners><listener ref="logListener"/></listeners>
    <batchlet ref="mkdirBatchlet">
      <properties>
        <property name="path" value="#{jobProperties['folder']}"/>
      </properties>
    </batchlet>
  </step>

  <step id="download" next="zip">
    <properties>
      <property name="batch.retry-delay" value="#{jobParameters['retry-delay']}"/>
      <!-- A file that is there is not fetched again, so another worker may take over from a lost one. -->
      <property name="batch.idempotent" value="true"/>
    </properties>
    <listeners><listener ref="logListener"/></listeners>
    <chunk item-count="1" retry-limit="#{jobParameters['retries']}">
      <reader ref="listReader">
        <properties>
          <property name="items" value="#{jobParameters['urls']}"/>
        </properties>
      </reader>
      <processor ref="downloadProcessor">
        <properties>
          <property name="directory" value="#{jobProperties['folder']}"/>
        </properties>
      </processor>
      <writer ref="logWriter"/>
      <!-- Status 429 or 5xx, a lost connection, a download that is cut off, or a timeout -->
      <retryable-exception-classes><include class="batch.transient"/></retryable-exception-classes>
    </chunk>
  </step>

  <step id="zip" next="remove-folder">
    <listeners><listener ref="logListener"/></listeners>
    <batchlet ref="zipBatchlet">
      <properties>
        <property name="from" value="#{jobProperties['folder']}"/>
        <property name="to" value="#{jobParameters['archive']}/#{jobProperties['name']}.zip"/>
      </properties>
    </batchlet>
  </step>

  <step id="remove-folder">
    <listeners><listener ref="logListener"/></listeners>
    <batchlet ref="removeBatchlet">
      <properties>
        <property name="path" value="#{jobProperties['folder']}"/>
      </properties>
    </batchlet>
  </step>
</job>
