<?xml version="1.0" encoding="UTF-8"?>
<component type="desktop-application">
  <id>org.supervisorstudio.Studio</id>
  <name>Supervisor Studio</name>
  <summary>Draw a team of AI agents and watch it work</summary>
  <metadata_license>MIT</metadata_license>
  <project_license>MIT</project_license>
  <developer_name>The Supervisor Studio contributors</developer_name>
  <description>
    <p>
      Draw a team of AI agents, run it, watch it work and approve what it does. It needs no account:
      a built-in model runs on your computer, and hosted models work too.
    </p>
    <p>
      Agents answer from your documents, analyse spreadsheets and write reports. A run survives a crash,
      and a tool that writes or sends waits for your approval.
    </p>
  </description>
  {homepage}
  <launchable type="desktop-id">org.supervisorstudio.Studio.desktop</launchable>
  <provides>
    <binary>studio</binary>
    <mediatype>application/x-supervisor-studio</mediatype>
  </provides>
  <content_rating type="oars-1.1"/>
  <releases>
    <release version="{version}" date="{date}"/>
  </releases>
</component>
