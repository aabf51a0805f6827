; Makes the app known to Windows: the Start menu, the types of file that it opens, and the PATH.

!include Integration.nsh
!include WinMessages.nsh
!include Win\COM.nsh
!include Win\Propkey.nsh

!define SHORTCUT "$SMPROGRAMS\${TITLE}.lnk"
!define CLASSES "Software\Classes"
!define TEAM "SupervisorStudio.Team"

; The shortcut bears the id that the window gives itself, so the taskbar takes them for one and can pin it.
!macro AddShortcut
    CreateDirectory $SMPROGRAMS
    CreateShortcut "${SHORTCUT}" "${PROGRAM}"
    !insertmacro ComHlpr_CreateInProcInstance ${CLSID_ShellLink} ${IID_IPersistFile} r0 ""
    ${If} $0 P<> 0
        StrCpy $5 "${SHORTCUT}"
        ${IPersistFile::Load} $0 '(r5,${STGM_READWRITE})'
        ${IUnknown::QueryInterface} $0 '("${IID_IPropertyStore}",.r1)'
        ${If} $1 P<> 0
            System::Call '*${SYSSTRUCT_PROPERTYKEY}(${PKEY_AppUserModel_ID})p.r2'
            System::Call '*(&w128 "${APP_ID}")p.r3'
            System::Call '*${SYSSTRUCT_PROPVARIANT}(${VT_LPWSTR},,p r3)p.r4'
            ${IPropertyStore::SetValue} $1 '($2,$4)'
            ${IPropertyStore::Commit} $1 ""
            ${IPersistFile::Save} $0 '(r5,1)'
            ${IUnknown::Release} $1 ""
            System::Free $2
            System::Free $3
            System::Free $4
        ${EndIf}
        ${IUnknown::Release} $0 ""
    ${EndIf}
!macroend

; A team may also be a .json file. For those the app is only offered, under "Open with".
!macro AddFileTypes
    WriteRegStr HKCU "${CLASSES}\${TEAM}" "" "${TITLE} team"
    WriteRegStr HKCU "${CLASSES}\${TEAM}" AppUserModelID "${APP_ID}"
    WriteRegStr HKCU "${CLASSES}\${TEAM}\DefaultIcon" "" "${PROGRAM},0"
    WriteRegStr HKCU "${CLASSES}\${TEAM}\shell\open\command" "" '"${PROGRAM}" "%1"'
    WriteRegStr HKCU "${CLASSES}\.studio" "" "${TEAM}"
    WriteRegStr HKCU "${CLASSES}\.studio\OpenWithProgids" "${TEAM}" ""
    WriteRegStr HKCU "${CLASSES}\.json\OpenWithProgids" "${TEAM}" ""
    ${NotifyShell_AssocChanged}
!macroend

!macro Withdraw extension
    ReadRegStr $0 HKCU "${CLASSES}\${extension}" ""
    ${If} $0 == "${TEAM}"
        DeleteRegValue HKCU "${CLASSES}\${extension}" ""
    ${EndIf}
    DeleteRegValue HKCU "${CLASSES}\${extension}\OpenWithProgids" "${TEAM}"
    DeleteRegKey /ifnosubkeys /ifnovalues HKCU "${CLASSES}\${extension}\OpenWithProgids"
    DeleteRegKey /ifnosubkeys /ifnovalues HKCU "${CLASSES}\${extension}"
!macroend

!macro RemoveFileTypes
    !insertmacro Withdraw .studio
    !insertmacro Withdraw .json
    DeleteRegKey HKCU "${CLASSES}\${TEAM}"
    ${NotifyShell_AssocChanged}
!macroend

; `action` is add or remove. The app's files must be in $INSTDIR.
!macro ChangePath action folder
    InitPluginsDir
    File "/oname=$PLUGINSDIR\user_path.py" user_path.py
    nsExec::ExecToLog '"$INSTDIR\python\python.exe" -I -S -B "$PLUGINSDIR\user_path.py" ${action} "${folder}\bin"'
    Pop $0
    ${If} $0 == 0
        SendMessage ${HWND_BROADCAST} ${WM_SETTINGCHANGE} 0 "STR:Environment" /TIMEOUT=1000
    ${Else}
        DetailPrint "Your PATH could not be changed. You can ${action} this folder yourself: ${folder}\bin"
    ${EndIf}
!macroend
